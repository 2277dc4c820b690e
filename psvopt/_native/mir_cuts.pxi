# Mixed-integer rounding cuts, from aggregated rows (Marchand and Wolsey) and from the tableau
# (Gomory). Each is proved as a split cut, by one leaf on either side of the split.

cdef enum:
    MAX_AGGREGATED = 6
    MAX_DIVISORS = 8
    MAX_COMPLEMENTS = 12

cdef double MIN_EFFICACY = 1e-4, MAX_PARALLEL = 0.9


cdef struct Term:  # of an equation, in the distance t >= 0 of a variable from one of its bounds
    Py_ssize_t variable
    double a, sign, t


@cython.final
cdef class Separator:
    cdef Relaxation lp
    cdef Py_ssize_t n, count
    cdef double side, divisor
    cdef Vector base, equation, cut, split
    cdef Term *terms
    cdef Py_ssize_t *bounding  # of a continuous variable: its entry in its nearest variable bound
    cdef double *distance  # from that, or from its nearest bound
    cdef list kept

    def __init__(self, Relaxation lp):
        size = lp.n + lp.m
        self.lp, self.n, self.kept = lp, lp.n, []
        self.base, self.equation, self.cut, self.split = (Vector(size) for _ in range(4))
        self.terms = <Term *> zeros(self.kept, 4 * size)
        self.bounding, self.distance = ints(self.kept, np.full(lp.n, -1)), zeros(self.kept, lp.n)

    def tightened(self):
        """A row that an integer's one step would leave slack gets a smaller coefficient for it."""
        cdef Relaxation lp = self.lp
        cdef Py_ssize_t i, k
        cdef double sign
        found = []
        for i in range(lp.originals):
            if not i % 1024:
                lp.pulse()
            if (lp.lower[self.n + i] == -INFINITY) == (lp.upper[self.n + i] == INFINITY):
                continue
            sign = 1 if lp.lower[self.n + i] == -INFINITY else -1
            self.equation.clear()
            self.add(self.equation, i, -sign)
            self.count, self.side, self.divisor = 0, 0, 0
            # From the bounds that give the most activity.
            for k in self.equation.used[:self.equation.count]:
                self.shift(k, -sign if k >= self.n else 1 if self.equation.at[k] > 0 else -1)
                if k < self.n and lp.is_whole[k]:
                    self.divisor = max(self.divisor, fabs(self.equation.at[k]))
            if 1e-12 * self.divisor < self.side < 0.999 * self.divisor:
                self.efficacy(self.divisor, False)
                if (limit := self.prove()) is not None:
                    found.append((i, limit))
        return found

    def cuts(self, Py_ssize_t most):
        """The best first, and none that is nearly parallel to a better one."""
        cdef Relaxation lp = self.lp
        cdef Py_ssize_t seed, first = lp.log.forms.count
        self.find_variable_bounds()
        ranked, found = [], []
        for seed in range(-lp.m, 2 * lp.originals):
            if not seed % 64:
                lp.pulse()
            if (score := self.derive(seed)) > MIN_EFFICACY:
                ranked.append((-score * (0.5 if seed < 0 else 1), seed))
        for _, seed in sorted(ranked):
            if len(found) == most:
                break
            if not seed % 64:
                lp.pulse()
            self.derive(seed)
            if self.is_new(first) and (limit := self.prove()) is not None:
                found.append((-1, limit))
        return found

    cdef void find_variable_bounds(self) noexcept:
        cdef Relaxation lp = self.lp
        cdef Py_ssize_t i, j, e
        cdef double distance
        for j in range(self.n):
            self.distance[j] = self.room(j)
        for i in range(lp.originals):
            e = lp.rows.start[i]
            if lp.rows.start[i + 1] == e + 2:
                if lp.is_whole[lp.rows.index[e]] != lp.is_whole[lp.rows.index[e + 1]]:
                    e += lp.is_whole[lp.rows.index[e]]
                    j, distance = lp.rows.index[e], self.room(self.n + i) / fabs(lp.rows.value[e])
                    if distance <= self.distance[j] + 1e-7:
                        self.bounding[j], self.distance[j] = e, distance

    cdef inline double room(self, Py_ssize_t k) noexcept:
        return max(min(self.lp.x[k] - self.lp.lower[k], self.lp.upper[k] - self.lp.x[k]), 0)

    cdef inline void add(self, Vector equation, Py_ssize_t i, double factor) noexcept:
        equation.add_row(self.lp.rows, i, factor)
        equation.add(self.n + i, -factor)

    cdef double derive(self, Py_ssize_t seed) noexcept:
        """Leave a cut in `cut`, and give its efficacy.

        A negative seed is a row of the tableau. Each of the problem's rows has two seeds: the odd
        one takes a simple bound where that is as near as a variable bound.
        """
        cdef Relaxation lp = self.lp
        cdef DualSimplex simplex = lp.simplex
        cdef Py_ssize_t i, j, _
        cdef double score = 0
        self.base.clear()
        if seed < 0:
            j = simplex.basic[-1 - seed]
            if not (lp.is_whole[j] and 0.01 < lp.x[j] - floor(lp.x[j]) < 0.99):
                return 0
            simplex.tableau_row(-1 - seed, 1)
            self.equation.clear()
            for i in range(lp.m):
                if fabs(simplex.rho[i]) > 1e-11:
                    self.add(self.equation, i, -simplex.rho[i] * lp.scale[self.n + i] / lp.scale[j])
            return self.efficacy(1, True) if self.shift_to_nearest() else 0
        self.add(self.base, seed // 2, 1)
        for _ in range(MAX_AGGREGATED):
            if not self.substitute(seed % 2) and seed % 2:
                return 0
            score = self.round() if self.shift_to_nearest() else 0
            if score > MIN_EFFICACY or not self.aggregate():
                break
        return score

    cdef bint substitute(self, bint prefers_bounds) noexcept:
        """`base` with variable bounds in place of continuous variables. Whether any had a tie."""
        cdef Relaxation lp = self.lp
        cdef Py_ssize_t j, e, i
        cdef bint has_tie = False
        self.equation.clear()
        for j in self.base.used[:self.base.count]:
            self.equation.add(j, self.base.at[j])
            if j < self.n and self.bounding[j] >= 0 and fabs(self.base.at[j]) > 1e-12:
                if self.room(j) <= self.distance[j] + 1e-7:
                    has_tie = True
                    if prefers_bounds:
                        continue
                for e in range(lp.columns.start[j], lp.columns.start[j + 1]):
                    i = lp.columns.index[e]
                    if lp.rows.start[i] <= self.bounding[j] < lp.rows.start[i + 1]:
                        if not self.base.at[self.n + i]:
                            self.add(self.equation, i, -self.base.at[j] / lp.columns.value[e])
        return has_tie

    cdef bint aggregate(self) noexcept:
        """Eliminate the continuous variable that is furthest from its bounds, by a tight row."""
        cdef Relaxation lp = self.lp
        cdef Py_ssize_t j, e, i, length, row = -1
        cdef double a, score, best = 1e-6, factor = 0
        for j in self.base.used[:self.base.count]:
            if j >= self.n or lp.is_whole[j] or fabs(self.base.at[j]) < 1e-9:
                continue
            for e in range(lp.columns.start[j], lp.columns.start[j + 1]):
                i = lp.columns.index[e]
                if i < lp.originals and not self.base.at[self.n + i]:
                    a, length = lp.columns.value[e], lp.rows.start[i + 1] - lp.rows.start[i]
                    score = min(self.distance[j], 1e9) - self.room(self.n + i) / fabs(a)
                    score *= fabs(self.base.at[j]) * (1 + 0.1 / length)
                    if score > best:
                        best, row, factor = score, i, -self.base.at[j] / a
        if row >= 0:
            self.add(self.base, row, factor)
        return row >= 0

    cdef bint shift_to_nearest(self) noexcept:
        cdef Relaxation lp = self.lp
        cdef Py_ssize_t k
        cdef double largest = 0
        self.count, self.side = 0, 0
        for k in self.equation.used[:self.equation.count]:
            largest = max(largest, fabs(self.equation.at[k]))
        for k in self.equation.used[:self.equation.count]:
            if fabs(self.equation.at[k]) > (1e-12 * largest if k < self.n else 1e-200):
                self.shift(k, 1 if lp.x[k] - lp.lower[k] <= lp.upper[k] - lp.x[k] else -1)
        return fabs(self.side) < INFINITY

    cdef inline void shift(self, Py_ssize_t k, double sign) noexcept:
        cdef double bound = self.lp.lower[k] if sign > 0 else self.lp.upper[k]
        cdef double t = sign * (self.lp.x[k] - bound)
        self.terms[self.count] = Term(k, sign * self.equation.at[k], sign, t if t > 1e-9 else 0)
        self.side -= self.equation.at[k] * bound
        self.count += 1

    cdef double round(self) noexcept:
        """Try divisors, their halves, and the other bound for each integer between its own."""
        cdef Relaxation lp = self.lp
        cdef double[MAX_DIVISORS] tried
        cdef Py_ssize_t c, k, count = 0, flips = MAX_COMPLEMENTS
        cdef double score, divisor, best = 0, chosen = 0
        for c in range(self.count):
            divisor = fabs(self.terms[c].a)
            if self.terms[c].t and lp.is_whole[self.terms[c].variable] and count < MAX_DIVISORS:
                for k in range(count):
                    if fabs(tried[k] - divisor) < 1e-9 * divisor:
                        break
                else:
                    tried[count], count = divisor, count + 1
                    if (score := self.efficacy(divisor, True)) > best:
                        best, chosen = score, divisor
        if not count:
            return 0
        chosen = chosen or tried[0]
        divisor = chosen
        for k in range(1, 4 if best else 0):
            if (score := self.efficacy(divisor / 2**k, True)) > best * 1.001:
                best, chosen = score, divisor / 2**k
        for c in range(self.count):
            k = self.terms[c].variable
            if flips and self.terms[c].t and lp.is_whole[k] and lp.upper[k] - lp.lower[k] < 1e6:
                flips -= 1
                self.complement(c)
                if (score := self.efficacy(chosen, True)) > best * 1.001:
                    best = score
                else:
                    self.complement(c)
        return self.efficacy(chosen, True) if best else 0

    cdef inline void complement(self, Py_ssize_t c) noexcept:
        cdef Term term = self.terms[c]
        cdef double width = self.lp.upper[term.variable] - self.lp.lower[term.variable]
        self.side -= term.a * width
        self.terms[c] = Term(term.variable, -term.a, -term.sign, width - term.t)

    cdef inline double coefficient(self, Term term, double f0, double *whole) noexcept:
        """Of t in Gomory's cut, whose side is 1. `whole` is that of t in the split."""
        cdef double a = term.a / self.divisor
        whole[0] = 0
        if self.lp.lower[term.variable] == self.lp.upper[term.variable]:
            return 0
        if self.lp.is_whole[term.variable]:
            whole[0] = ceil(a - f0)
        a -= whole[0]
        return a / f0 if a > 0 else -a / (1 - f0)

    cdef double efficacy(self, double divisor, bint must_cut) noexcept:
        """How far the LP's point is from the cut, which is left in `cut` if it is violated."""
        cdef double f0 = self.side / divisor - floor(self.side / divisor)
        cdef double whole, g, violation = 1, norm = 0
        cdef Py_ssize_t c, k
        self.divisor = divisor
        for c in range(self.count):
            if self.terms[c].t:
                violation -= self.coefficient(self.terms[c], f0, &whole) * self.terms[c].t
        cdef bint is_steady = 0.01 < f0 < 0.99 and fabs(self.side) < 1e8 * divisor
        if must_cut and not (is_steady and violation > 1e-4):
            return 0
        self.cut.clear()
        for c in range(self.count):
            if (g := self.coefficient(self.terms[c], f0, &whole)) > 1e-13 * must_cut:
                self.add_variable(self.cut, self.terms[c].variable, g * self.terms[c].sign)
        for k in self.cut.used[:self.cut.count]:
            norm += self.cut.at[k] * self.cut.at[k]
        return violation / sqrt(norm + 1e-18)

    cdef inline void add_variable(self, Vector form, Py_ssize_t k, double factor) noexcept:
        if k < self.n:
            form.add(k, factor)
        else:
            form.add_row(self.lp.rows, k - self.n, factor)

    cdef bint is_new(self, Py_ssize_t first) noexcept:
        """Whether `cut` is sparse enough, and far from the cuts of this round."""
        cdef Store forms = self.lp.log.forms
        cdef Py_ssize_t k, t, e, entries = 0
        cdef double product, own = 0, other
        for k in self.cut.used[:self.cut.count]:
            other = self.cut.at[k]
            own, entries = own + other * other, entries + (fabs(other) > 1e-9)
        if entries > 100 + 0.2 * self.n:
            return False
        for t in range(first, forms.count, 2):
            product = other = 0
            for e in range(forms.start[t], forms.start[t + 1]):
                product += forms.value[e] * self.cut.at[self.position(forms.index[e])]
                other += forms.value[e] * forms.value[e]
            if product > MAX_PARALLEL * sqrt(own * other):
                return False
        return True

    cdef inline Py_ssize_t position(self, Py_ssize_t line) noexcept:
        cdef Py_ssize_t low = 0, high = self.n - 1
        while low < high:
            if self.lp.line[(low + high) // 2] < line:
                low = (low + high) // 2 + 1
            else:
                high = (low + high) // 2
        return low

    cdef object prove(self):
        """Write `cut` and its split to the log, with the limit that both leaves give, or None."""
        cdef Relaxation lp = self.lp
        cdef Log log = lp.log
        cdef Term term
        cdef Py_ssize_t line = log.objective + 1 + log.forms.count, leaf = log.multipliers.count
        cdef Py_ssize_t c, k
        cdef double level = floor(self.side / self.divisor), f0 = self.side / self.divisor - level
        cdef double whole, g, bound, weight, expected = 1, limit = INFINITY, largest = 0
        cdef int child
        self.split.clear()
        for c in range(self.count):
            term = self.terms[c]
            g = self.coefficient(term, f0, &whole)
            bound = lp.lower[term.variable] if term.sign > 0 else -lp.upper[term.variable]
            level, expected = level + whole * bound, expected + g * bound
            if whole:
                self.add_variable(self.split, term.variable, whole * term.sign)
        for k in self.cut.used[:self.cut.count]:
            largest = max(largest, fabs(self.cut.at[k]))
        for k in self.cut.used[:self.cut.count]:  # the bounds pay for an entry that is left out
            g = fabs(self.cut.at[k])
            if g < 1e-9 * largest or g * (lp.upper[k] - lp.lower[k]) < 1e-7:
                expected -= self.cut.at[k] * lp.x[k]
                self.cut.at[k] = 1e-300
        for child in range(2):
            weight = -1 / (1 - f0) if child else 1 / f0
            lp.clear()
            for c in range(self.count):
                term = self.terms[c]
                if term.variable >= self.n:
                    g = self.coefficient(term, f0, &whole)
                    g += weight * (whole - term.a / self.divisor)
                    lp.y.add(term.variable - self.n, term.sign * g)
            weight *= 1 + 1e-12  # so that a big M's rounding falls on the side that costs nothing
            for k in self.cut.used[:self.cut.count]:
                lp.add(k, self.cut.entry(k))
            for k in self.split.used[:self.split.count]:
                lp.add(k, weight * self.split.entry(k))
            limit = min(limit, lp.least(-weight * (level + child)))
            log.multipliers.push(line + 1, -weight)
            lp.record(line, -1)
        if not (limit > expected - 1e-3 and fabs(level) < 1e14):
            log.multipliers.truncate(leaf)
            return None
        self.write(self.cut)
        self.write(self.split)
        log.branch(line, 1, limit)
        log.branch(line + 1, 1, level)
        log.leaf(leaf)
        log.leaf(leaf + 1)
        return limit

    cdef int write(self, Vector form) except -1:
        cdef Py_ssize_t j, k
        for j in sorted([k for k in form.used[:form.count]]):
            if form.entry(j):
                self.lp.log.forms.push(self.lp.line[j], form.entry(j))
        self.lp.log.forms.close()
