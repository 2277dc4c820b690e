NAME unnamed FREE
ROWS
 N objective
 G row[0]
 G row[1]
COLUMNS
 x[0] objective 1
 x[0] row[0] 3
 x[0] row[1] 1
 x[1] objective 1
 x[1] row[0] 1
 x[1] row[1] 3
RHS
 RHS1 row[0] 1
 RHS1 row[1] 2
ENDATA
