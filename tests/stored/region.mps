NAME region FREE
ROWS
 N objective
 L row[0]
 L row[1]
 G row[2]
 L row[3]
 L row[4]
 L row[5]
 G row[6]
COLUMNS
 x[0] objective 1
 x[0] row[0] 1
 x[0] row[1] 1
 x[0] row[2] 1
 x[0] row[3] 2
 x[0] row[5] 3
 x[0] row[6] 1
 x[1] objective 1
 x[1] row[1] 1
 x[1] row[2] -1
 x[1] row[3] 2
 x[1] row[4] 1
 x[1] row[5] 1
 x[1] row[6] 2
RHS
 RHS1 row[0] 3
 RHS1 row[1] 4
 RHS1 row[2] -1
 RHS1 row[3] 8
 RHS1 row[4] 9
 RHS1 row[5] 9
 RHS1 row[6] -5
RANGES
 RNG1 row[2] 2
ENDATA
