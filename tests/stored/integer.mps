* psvopt: maximise; the objective below is negated
NAME unnamed FREE
ROWS
 N objective
 L row[0]
 L row[1]
 L row[2]
COLUMNS
 MARKER1 'MARKER' 'INTORG'
 x[0] objective -72
 x[0] row[0] 85
 x[0] row[1] 83
 x[0] row[2] 37
 x[1] objective -68
 x[1] row[0] 33
 x[1] row[1] 75
 x[1] row[2] 60
 x[2] objective -68
 x[2] row[0] 19
 x[2] row[1] 99
 x[2] row[2] 33
 x[3] objective -47
 x[3] row[0] 36
 x[3] row[1] 26
 x[3] row[2] 23
 x[4] objective -88
 x[4] row[0] 47
 x[4] row[1] 89
 x[4] row[2] 77
 x[5] objective -61
 x[5] row[0] 83
 x[5] row[1] 14
 x[5] row[2] 48
 x[6] objective -67
 x[6] row[0] 50
 x[6] row[1] 60
 x[6] row[2] 71
 x[7] objective -47
 x[7] row[0] 18
 x[7] row[1] 34
 x[7] row[2] 70
 x[8] objective -54
 x[8] row[0] 40
 x[8] row[1] 28
 x[8] row[2] 95
 x[9] objective -63
 x[9] row[0] 64
 x[9] row[1] 69
 x[9] row[2] 48
 MARKER1 'MARKER' 'INTEND'
RHS
 RHS1 row[0] 237
 RHS1 row[1] 288
 RHS1 row[2] 281
BOUNDS
 UP BND1 x[0] 1
 UP BND1 x[1] 1
 UP BND1 x[2] 1
 UP BND1 x[3] 1
 UP BND1 x[4] 1
 UP BND1 x[5] 1
 UP BND1 x[6] 1
 UP BND1 x[7] 1
 UP BND1 x[8] 1
 UP BND1 x[9] 1
ENDATA
