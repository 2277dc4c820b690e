# The bounded dual simplex method, with steepest-edge pricing and the bound-flipping ratio test
# (Koberstein, "The Dual Simplex Method, Techniques for a Fast and Stable Implementation").
# The system is A x + s = 0, and variable n + i is the slack of row i.

cdef enum:
    OPTIMAL, INFEASIBLE, CUT_OFF, UNFINISHED
    WAITING = -2  # a place, during a factorisation

cdef double FEASIBLE = 1e-9, MIN_PIVOT = 1e-9
cdef double FAR = 1e7  # stands in for a missing bound that a reduced cost leans on


@cython.final
cdef class DualSimplex:
    cdef Py_ssize_t m, n, size, updates, factor_entries, saved_updates, saved_etas
    cdef double objective, saved_objective, waste, work
    cdef list kept
    cdef Sparse rows, columns
    cdef double *cost  # followed by a copy that is never perturbed
    cdef double *low
    cdef double *high
    cdef double *x  # with d and weight in one block, which a copy for `restore` follows
    cdef double *d
    cdef double *weight
    cdef double *alpha  # the pivot row
    cdef double *rho
    cdef double *column
    cdef double *change
    cdef Py_ssize_t *basic  # with place in one block, likewise
    cdef Py_ssize_t *place  # in the basis, or negative
    cdef Py_ssize_t *listed
    cdef Py_ssize_t *counts
    cdef Store etas, upper  # the inverse of the basis as a product; each starts with its pivot

    def __init__(self, rows, columns, cost, x, weight, is_basic):
        self.kept = kept = []
        self.m, self.n = m, n = rows.shape
        self.size = size = m + n
        self.rows, self.columns = sparse_of(kept, rows), sparse_of(kept, columns)
        self.cost = floats(kept, np.concatenate([cost, np.zeros(m), cost]))
        self.alpha = zeros(kept, size)
        self.low, self.high = zeros(kept, size), zeros(kept, size)
        self.x = floats(kept, np.concatenate([x, np.zeros(size), weight, np.zeros(3 * size)]))
        self.d, self.weight = self.x + self.size, self.x + 2 * self.size
        self.rho, self.column, self.change = zeros(kept, m), zeros(kept, m), zeros(kept, m)
        self.basic = ints(kept, np.concatenate([np.zeros(m), is_basic - 1.0, np.zeros(m + size)]))
        self.place = self.basic + self.m
        self.listed, self.counts = ints(kept, np.zeros(2 * size)), ints(kept, np.zeros(size))
        self.etas, self.upper, self.updates = Store(), Store(), -1

    cdef int solve(self, double cutoff, object pulse) except -1:
        """Costs are perturbed where it stalls, and put back at the end."""
        cdef Py_ssize_t k, _
        cdef double before
        cdef int status = UNFINISHED
        cdef bint is_perturbed = False
        self.restart()
        for _ in range(20 + self.size // 10):
            before, status = self.objective, self.iterate(cutoff, 100, True)
            if self.work > 3e6:
                self.work = 0
                pulse()
            if status == UNFINISHED and self.objective <= before + FEASIBLE:
                is_perturbed = True
                for k in range(self.n):
                    if self.place[k] < 0:
                        before = 1e-7 * (1 + k * 0.618034 % 1)
                        self.cost[k] += before if self.x[k] == self.low[k] else -before
            elif status == UNFINISHED:
                continue
            elif not is_perturbed:
                break
            else:
                is_perturbed = False
                memcpy(self.cost, self.cost + self.size, self.n * sizeof(double))
            self.waste = INFINITY
        return status

    cdef int restart(self) except -1:
        """After a change of the bounds: each nonbasic variable goes where its reduced cost asks."""
        cdef Py_ssize_t k, i
        cdef double *x = self.x
        cdef double *low = self.low
        cdef double *high = self.high
        if self.updates < 0 or self.is_stale():
            self.factorize()
        memset(self.change, 0, self.m * sizeof(double))
        self.objective = 0
        for k in range(self.size):
            if self.place[k] >= 0:
                continue
            if self.d[k] > 100 * FEASIBLE and low[k] == -INFINITY:
                low[k] = min(high[k], 0) - FAR
            elif self.d[k] < -100 * FEASIBLE and high[k] == INFINITY:
                high[k] = max(low[k], 0) + FAR
            if fabs(self.d[k]) > FEASIBLE and high[k] - low[k] < INFINITY:
                x[k] = low[k] if self.d[k] > 0 else high[k]
            elif low[k] == -INFINITY and high[k] == INFINITY:
                x[k] = 0
            else:
                x[k] = low[k] if x[k] - low[k] <= high[k] - x[k] else high[k]
            if x[k]:
                self.add_column(k, -x[k], self.change)
        self.ftran(self.change)
        for i in range(self.m):
            x[self.basic[i]] = self.change[i]
        for k in range(self.n):
            self.objective += self.cost[k] * x[k]
        self.work += self.size + self.rows.start[self.m]

    cdef int iterate(self, double cutoff, Py_ssize_t limit, bint may_factorize) except -1:
        """If it ends INFEASIBLE, the slacks' part of `alpha` has the Farkas multipliers."""
        cdef Py_ssize_t r, p, q, k, flips, _
        cdef double miss
        for _ in range(limit):
            if may_factorize and self.is_stale():
                self.restart()
            if self.objective > cutoff:
                return CUT_OFF
            r = self.leaving()
            if r < 0:
                return OPTIMAL
            p = self.basic[r]
            miss = self.x[p] - (self.low[p] if self.x[p] < self.low[p] else self.high[p])
            self.tableau_row(r, 1 if miss > 0 else -1)
            q = self.entering(fabs(miss), &flips)
            if q < 0:
                return INFEASIBLE
            memset(self.column, 0, self.m * sizeof(double))
            self.add_column(q, 1, self.column)
            self.ftran(self.column)
            if not fabs(self.column[r] / self.alpha[q] - self.alpha[p]) < 1e-6:
                if not (may_factorize and self.updates):
                    return UNFINISHED
                self.waste = INFINITY
                continue
            self.flip(flips)
            self.pivot(r, q, self.high[p] if miss > 0 else self.low[p])
        return UNFINISHED

    cdef Py_ssize_t leaving(self) noexcept:
        cdef Py_ssize_t i, k, r = -1
        cdef double miss, best = 0
        for i in range(self.m):
            k = self.basic[i]
            miss = max(self.low[k] - self.x[k], self.x[k] - self.high[k])
            if miss > FEASIBLE and miss * miss > best * self.weight[k]:
                r, best = i, miss * miss / self.weight[k]
        return r

    cdef void tableau_row(self, Py_ssize_t r, double sign) noexcept:
        memset(self.rho, 0, self.m * sizeof(double))
        self.rho[r] = sign
        self.btran(self.rho)
        self.price(self.rho, self.alpha)

    cdef Py_ssize_t entering(self, double slope, Py_ssize_t *flips) noexcept:
        """Pass the breakpoints, in Harris's groups, for as long as the dual objective rises.

        The variables that flip are left at the start of `listed`.
        """
        cdef Py_ssize_t k, c, count = 0, passed = 0, first, best, q = -1
        cdef Py_ssize_t *listed = self.listed
        cdef double *alpha = self.alpha
        cdef double step, largest = 0
        for k in range(self.size):
            if fabs(alpha[k]) > MIN_PIVOT and self.place[k] < 0 and self.room(k) > 0:
                listed[count] = k
                count += 1
        while passed < count:
            step, first, best = INFINITY, passed, -1
            for c in range(passed, count):
                k = listed[c]
                step = min(step, max(self.d[k] / alpha[k], 0) + FEASIBLE / fabs(alpha[k]))
            for c in range(passed, count):
                k = listed[c]
                if not self.d[k] / alpha[k] > step:
                    listed[c], listed[passed] = listed[passed], k
                    passed += 1
                    slope -= fabs(alpha[k]) * self.room(k)
                    if best < 0 or fabs(alpha[k]) > fabs(alpha[best]):
                        best = k
            if fabs(alpha[best]) >= 0.05 * largest:  # else stop short, at a steadier pivot
                q, flips[0], largest = best, first, max(largest, fabs(alpha[best]))
            if slope <= FEASIBLE:
                return q
        return -1

    cdef inline double room(self, Py_ssize_t k) noexcept:
        """How far a nonbasic variable can go in the direction that helps the leaving one."""
        return self.high[k] - self.x[k] if self.alpha[k] > 0 else self.x[k] - self.low[k]

    cdef void flip(self, Py_ssize_t count) noexcept:
        cdef Py_ssize_t c, k, i
        cdef double bound
        if not count:
            return
        memset(self.change, 0, self.m * sizeof(double))
        for c in range(count):
            k = self.listed[c]
            bound = self.high[k] if self.alpha[k] > 0 else self.low[k]
            self.add_column(k, bound - self.x[k], self.change)
            self.objective += self.d[k] * (bound - self.x[k])
            self.x[k] = bound
        self.ftran(self.change)
        for i in range(self.m):
            self.x[self.basic[i]] -= self.change[i]

    cdef int pivot(self, Py_ssize_t r, Py_ssize_t q, double bound) except -1:
        cdef Py_ssize_t p = self.basic[r], i, k
        cdef double *column = self.column
        cdef double *d = self.d
        cdef double *alpha = self.alpha
        cdef double move = (self.x[p] - bound) / column[r], step = max(d[q] / alpha[q], 0)
        cdef double norm = 0, ratio
        self.objective += d[q] * move
        if step:
            for k in range(self.size):
                d[k] -= step * alpha[k]
        d[q], d[p] = 0, -step * alpha[p]
        for i in range(self.m):
            norm += self.rho[i] * self.rho[i]
        self.ftran(self.rho)
        self.etas.push(r, 1 / column[r])
        for i in range(self.m):
            if fabs(column[i]) > 1e-14 and i != r:
                k, ratio = self.basic[i], column[i] / column[r]
                self.x[k] -= move * column[i]
                self.weight[k] += ratio * (ratio * norm - 2 * alpha[p] * self.rho[i])
                self.weight[k] = max(self.weight[k], 1e-4)
                self.etas.push(i, column[i])
        self.etas.close()
        self.x[q] += move
        self.x[p], self.weight[q] = bound, max(norm / (column[r] * column[r]), 1e-4)
        self.basic[r], self.place[q], self.place[p] = q, r, -1
        self.updates += 1
        self.waste += self.etas.size - self.factor_entries
        self.work += self.etas.size + self.size

    cdef void save(self) noexcept:
        memcpy(self.x + 3 * self.size, self.x, 3 * self.size * sizeof(double))
        memcpy(self.place + self.size, self.basic, (self.m + self.size) * sizeof(Py_ssize_t))
        self.saved_updates, self.saved_etas = self.updates, self.etas.count
        self.saved_objective = self.objective

    cdef void restore(self) noexcept:
        """Undo the pivots since `save`. There was no factorisation among them."""
        memcpy(self.x, self.x + 3 * self.size, 3 * self.size * sizeof(double))
        memcpy(self.basic, self.place + self.size, (self.m + self.size) * sizeof(Py_ssize_t))
        self.updates, self.objective = self.saved_updates, self.saved_objective
        self.etas.truncate(self.saved_etas)

    cdef inline bint is_stale(self) noexcept:
        """Whether the updates have cost more than a new factorisation would."""
        cdef double cost = 6 * (self.factor_entries + self.size) + self.rows.start[self.m]
        return self.updates >= 100 or self.waste > cost

    cdef inline void add_column(self, Py_ssize_t k, double factor, double *v) noexcept:
        cdef Py_ssize_t e
        if k >= self.n:
            v[k - self.n] += factor
            return
        for e in range(self.columns.start[k], self.columns.start[k + 1]):
            v[self.columns.index[e]] += factor * self.columns.value[e]

    cdef void price(self, double *y, double *out) noexcept:
        cdef Py_ssize_t i, e
        cdef Sparse rows = self.rows
        cdef double factor
        memset(out, 0, self.size * sizeof(double))
        for i in range(self.m):
            factor = y[i]
            if fabs(factor) > 1e-14:
                out[self.n + i] = factor
                for e in range(rows.start[i], rows.start[i + 1]):
                    out[rows.index[e]] += factor * rows.value[e]

    cdef void ftran(self, double *v) noexcept:
        cdef Py_ssize_t t, e, first
        cdef Py_ssize_t *start = self.etas.start
        cdef int32_t *index = self.etas.index
        cdef double *value = self.etas.value
        cdef double factor
        for t in range(self.etas.count):
            first = start[t]
            if fabs(v[index[first]]) > 1e-30:
                factor = v[index[first]] = v[index[first]] * value[first]
                for e in range(first + 1, start[t + 1]):
                    v[index[e]] -= factor * value[e]

    cdef void btran(self, double *v) noexcept:
        cdef Py_ssize_t t, e, first
        cdef Py_ssize_t *start = self.etas.start
        cdef int32_t *index = self.etas.index
        cdef double *value = self.etas.value
        cdef double total
        for t in range(self.etas.count - 1, -1, -1):
            first = start[t]
            total = v[index[first]]
            for e in range(first + 1, start[t + 1]):
                total -= value[e] * v[index[e]]
            v[index[first]] = total * value[first]

    cdef int factorize(self) except -1:
        """Left-looking LU: singletons first, then the shortest column. Slacks fill what is left.

        `counts` has the entries of each waiting column and row in the part that is left.
        """
        cdef Py_ssize_t n = self.n, i, k, e, c, queued = 0, waiting = 0, first_bump = -1
        cdef Py_ssize_t *counts = self.counts
        cdef Py_ssize_t *columns = self.listed + self.size
        self.etas.truncate(0)
        self.upper.truncate(0)
        memset(counts, 0, self.size * sizeof(Py_ssize_t))
        memset(self.column, 0, self.m * sizeof(double))
        for i in range(self.m):
            self.basic[i] = n + i if self.place[n + i] >= 0 else -1
            self.place[n + i] = i if self.place[n + i] >= 0 else -1
        for k in range(n):
            if self.place[k] >= 0:
                self.place[k], columns[waiting] = WAITING, k
                waiting += 1
                for e in range(self.columns.start[k], self.columns.start[k + 1]):
                    if self.basic[self.columns.index[e]] < 0:
                        counts[k] += 1
                        counts[n + self.columns.index[e]] += 1
        for k in range(self.size):
            if counts[k] == 1:
                self.listed[queued] = k
                queued += 1
        while True:
            if queued:
                queued -= 1
                k, i = self.listed[queued], -1
                if k >= n and self.basic[k - n] < 0:
                    i = k - n
                    for e in range(self.rows.start[i], self.rows.start[i + 1]):
                        if self.place[self.rows.index[e]] == WAITING:
                            k = self.rows.index[e]
                if self.place[k] != WAITING:
                    continue
            else:
                k, i, c = -1, -1, 0
                while c < waiting:
                    if self.place[columns[c]] != WAITING:
                        waiting -= 1
                        columns[c] = columns[waiting]
                        continue
                    if k < 0 or counts[columns[c]] < counts[k]:
                        k = columns[c]
                    c += 1
                if k < 0:
                    break
                first_bump = self.etas.count if first_bump < 0 else first_bump
            queued = self.eliminate(k, i if first_bump < 0 else -1, first_bump, queued)
        for c in range(self.upper.count - 1, -1, -1):
            for e in range(self.upper.start[c], self.upper.start[c + 1]):
                self.etas.push(self.upper.index[e], self.upper.value[e])
            self.etas.close()
        for i in range(self.m):
            if self.basic[i] < 0:
                self.basic[i], self.place[n + i], self.weight[n + i] = n + i, i, 1
            self.rho[i] = -self.cost[self.basic[i]]
        self.updates, self.waste, self.factor_entries = 0, 0, self.etas.size
        self.btran(self.rho)
        self.price(self.rho, self.d)
        for k in range(self.size):
            self.d[k] = self.d[k] + self.cost[k] if self.place[k] < 0 else 0

    cdef Py_ssize_t eliminate(
        self, Py_ssize_t k, Py_ssize_t r, Py_ssize_t first_bump, Py_ssize_t queued
    ) except -1:
        """Pivot on column `k`, in row `r` if that is given. Queue the singletons that it leaves."""
        cdef Py_ssize_t n = self.n, t, e, i, c, count = 0
        cdef Py_ssize_t *touched = self.place + self.size  # the room of `save`, which is not in use
        cdef double *v = self.column
        cdef double factor, largest = 0
        cdef Store etas = self.etas
        for e in range(self.columns.start[k], self.columns.start[k + 1]):
            i = touched[count] = self.columns.index[e]
            v[i] = self.columns.value[e] or 1e-300
            count += 1
            if self.basic[i] < 0:
                queued = self.count_down(n + i, queued)
        for t in range(etas.count if first_bump < 0 else first_bump, etas.count):
            factor = v[etas.index[etas.start[t]]]
            if fabs(factor) > 1e-14:
                for e in range(etas.start[t] + 1, etas.start[t + 1]):
                    i = touched[count] = etas.index[e]
                    count += v[i] == 0
                    v[i] = (v[i] - factor * etas.value[e]) or 1e-300
        if r < 0:
            for c in range(count):
                if self.basic[touched[c]] < 0:
                    largest = max(largest, fabs(v[touched[c]]))
            for c in range(count):
                i = touched[c]
                if self.basic[i] < 0 and fabs(v[i]) >= 0.1 * largest:
                    r = i if r < 0 or self.counts[n + i] < self.counts[n + r] else r
        self.place[k] = -1
        if r >= 0 and fabs(v[r]) > 0.01 * MIN_PIVOT:
            self.basic[r], self.place[k] = k, r
            etas.push(r, 1)
            self.upper.push(r, 1 / v[r])
            for c in range(count):
                i = touched[c]
                if i != r and fabs(v[i]) > 1e-14:
                    etas.push(i, v[i] / v[r]) if self.basic[i] < 0 else self.upper.push(i, v[i])
            self.upper.close()
            etas.close()
            if etas.size == etas.start[etas.count - 1] + 1:
                etas.truncate(etas.count - 1)
            for e in range(self.rows.start[r], self.rows.start[r + 1]):
                if self.place[self.rows.index[e]] == WAITING:
                    queued = self.count_down(self.rows.index[e], queued)
        for c in range(count):
            v[touched[c]] = 0
        return queued

    cdef inline Py_ssize_t count_down(self, Py_ssize_t k, Py_ssize_t queued) noexcept:
        self.counts[k] -= 1
        if self.counts[k] == 1:
            self.listed[queued] = k
        return queued + (self.counts[k] == 1)
