\ psvopt: only an infinity is infinite
\ psvopt: the objective's constant is the cost of column constant
\ psvopt: one constraint is split into rows row(0) row(0)_upper
\ psvopt: a column and the row that is its upper bound: x(1) x(1)_upper
Maximize
 objective: + 3 x(0) + 5 x(1) + 10 constant + [ - 1 x(0)^2 - 1 x(1)^2 ] / 2
Subject To
 row(0): + 1 x(0) + 2 x(1) >= 1
\ psvopt, a free row: row(1): + 1 x(0) - 1 x(1) >= -inf
 row(0)_upper: + 1 x(0) + 2 x(1) <= 4
 x(1)_upper: + 1 x(1) <= 1
Bounds
 0 <= x(0) <= 1e+25
 x(1) >= 2
 constant = 1
End
