# The iterations for one objective: pricing, the ratio test, and perturbation against stalling.

from libc.math cimport INFINITY, fabs
from libc.string cimport memset

cdef double FEASIBILITY = 1e-10
cdef double MIN_SLOPE = 1e-11  # of the gradient's largest entry
cdef double MIN_PIVOT = 1e-10  # of the edge's largest entry
cdef double MAX_DRIFT = 1e-10  # of a tight row along an edge, at which the inverse is made afresh
cdef double PERTURBATION = 1e-6
cdef enum:
    MAX_STALLS = 6  # steps of no length, before the bounds are perturbed
    MAX_PERTURBATIONS = 4  # Bland's rule takes over from there
    MAX_SETTLINGS = 40


cdef int iterate(State s, const double* cost, double cutoff, bint careful) noexcept nogil:
    """Step until there is an outcome, or until the work allowed has run out.

    While any variable is out of bounds, the objective is the sum of the infeasibilities. A
    `careful` outcome is confirmed on values that were solved for afresh.
    """
    cdef double scale = reprice(s, cost), size
    cdef bint feasible, bland
    cdef int outcome
    while s.work > 0:
        s.work -= s.total + s.rows.entries + s.k * s.k
        if s.steps > 1000 + 100 * s.total or s.settlings > MAX_SETTLINGS:
            return UNKNOWN
        if s.reinversions > 200 + s.steps // 2:  # the bases are too ill conditioned for floats
            return UNKNOWN
        feasible, bland = not s.infeasible, s.stalls >= MAX_STALLS
        s.entering = price(s, scale, bland)
        if s.entering < 0:
            outcome = OPTIMAL if feasible else INFEASIBLE
        elif feasible and dot(cost, &s.value[0], s.n) <= cutoff:
            outcome = CUTOFF
        else:
            size = ftran(s, s.entering)
            if drift(s, s.entering) > MAX_DRIFT * size and not s.is_fresh:
                s.reinversions += 1
                s.work -= s.k * (s.total + s.rows.entries + s.k * s.k)
                reinvert(s)
                recompute(s)
                scale, s.is_fresh = reprice(s, cost), True
                continue
            if advance(s, s.entering, size, bland):
                s.is_fresh = False
                if not feasible and classify(s):
                    scale = reprice(s, cost)
                continue
            if not feasible:  # the slope was made of entries too small to pivot on
                s.reduced[s.entering], s.steps = 0, s.steps + 1
                continue
            outcome = UNBOUNDED
        if s.is_settled or (outcome == OPTIMAL and not careful and not s.is_perturbed):
            return outcome
        settle(s)
        scale = reprice(s, cost)
    return PAUSED


cdef inline Py_ssize_t variable_of(State s, Py_ssize_t slot) noexcept nogil:
    return slot if slot < s.n else s.n + s.tight[slot - s.n]


cdef Py_ssize_t price(State s, double scale, bint bland) noexcept nogil:
    """The slot with the steepest way down, or under Bland's rule the first. -1 if none has one."""
    cdef Py_ssize_t best = -1, slot, v
    cdef double best_score = -INFINITY, least = MIN_SLOPE * scale, slope, weight, score
    for slot in range(s.n if s.k == s.n else 0, s.n + s.k):
        slope, weight = s.reduced[slot], s.weights[slot]
        if fabs(slope) <= least or (not bland and slope * slope <= best_score * weight):
            continue
        v = variable_of(s, slot)
        if s.value[v] <= s.low[v] if slope > 0 else s.value[v] >= s.high[v]:
            continue
        score = -v if bland else slope * slope / weight
        if score > best_score and slope * slope > 1e-6 * least * least * weight:
            if not is_basic(s, v):
                best, best_score = slot, score
    return best


cdef (Py_ssize_t, double) ratio_test(
    State s, Py_ssize_t entering, double sign, double size, bint bland
) noexcept nogil:
    """The variable that blocks the edge, and the bound that it meets. -1 if none does.

    Harris's two passes: find how far the step may go if every bound gives a little, then take the
    largest pivot that blocks within that.
    """
    cdef const double* value = &s.value[0]
    cdef const double* change = &s.change[0]
    cdef const double* low = &s.low[0]
    cdef const double* high = &s.high[0]
    cdef double bound = high[entering] if sign > 0 else low[entering]
    cdef double own_reach = fabs(bound - value[entering]), reach = min(own_reach, 1e200)
    cdef double give = 0 if bland else FEASIBILITY / 2, least = MIN_PIVOT * size
    cdef double end, rate, room, ahead, score, best_score = -INFINITY
    cdef Py_ssize_t count = 0, best = entering if own_reach < INFINITY else -1, first, entry, v
    cdef int64_t crossings
    for first in range(0, s.total, 32):  # most runs have no candidate
        crossings = first + 32 > s.total
        for v in range(0 if crossings else 32):  # without a branch, so it is vectorised
            end = value[first + v] + sign * reach * change[first + v]
            crossings += (end < low[first + v]) | (end > high[first + v])
        for v in range(first, min(first + 32, s.total) if crossings else 0):
            end, rate = value[v] + sign * reach * change[v], sign * change[v]
            if (end < low[v]) | (end > high[v]):
                room = high[v] - value[v] if rate > 0 else value[v] - low[v]
                if fabs(rate) > least and s.side[v] * rate <= 0 and is_basic(s, v):
                    if room < INFINITY:
                        reach = min(reach, (max(room + give, 0.0) + 1e-300) / fabs(rate))
                        s.listed[count] = v
                        count += 1
    for entry in range(count if reach < own_reach else 0):
        v = s.listed[entry]
        rate = sign * change[v]
        ahead, score = high[v] if rate > 0 else low[v], -v if bland else fabs(rate)
        if (ahead - value[v]) / rate <= reach * (1 + 1e-14) and score > best_score:
            best, bound, best_score = v, ahead, score
    v = breakpoint_of_phase_one(s, sign, reach, least) if s.infeasible else -1
    if v >= 0:
        return v, low[v] if s.side[v] < 0 else high[v]
    return best, bound


cdef Py_ssize_t breakpoint_of_phase_one(
    State s, double sign, double reach, double least
) noexcept nogil:
    """The variable, if any within reach, on whose return the infeasibility stops falling."""
    cdef Py_ssize_t count = 0, found = -1, left, trial, entry, v
    cdef double slope = 0, rate, time, after
    for v in range(s.total):
        rate = s.side[v] * sign * s.change[v]
        if fabs(rate) > least:
            slope += rate
            if rate < 0 and return_time(s, v) <= reach:
                s.listed[count] = v
                count += 1
    # A weighted selection: try one return, and keep the half that holds the turn.
    cdef double flat = 1e-9 * slope
    while count:
        trial = s.listed[count // 2]
        time, after, left = return_time(s, trial), slope, 0
        for entry in range(count):
            v = s.listed[entry]
            if return_time(s, v) <= time:
                after += fabs(s.change[v])
            if return_time(s, v) == time and fabs(s.change[v]) > fabs(s.change[trial]):
                trial = v
        if after >= flat:
            found = trial
        else:
            slope = after
        for entry in range(count):
            v = s.listed[entry]
            if return_time(s, v) < time if after >= flat else return_time(s, v) > time:
                s.listed[left] = v
                left += 1
        count = left
    return found


cdef inline double return_time(State s, Py_ssize_t v) noexcept nogil:
    return fabs(((s.low[v] if s.side[v] < 0 else s.high[v]) - s.value[v]) / s.change[v])


cdef bint advance(State s, Py_ssize_t slot, double size, bint bland) noexcept nogil:
    """Go along the edge to the next vertex. False if there is none."""
    cdef Py_ssize_t entering = variable_of(s, slot), leaving
    cdef double sign = -1 if s.reduced[slot] > 0 else 1, bound
    leaving, bound = ratio_test(s, entering, sign, size, bland)
    if leaving < 0:
        return False
    # A variable that is already slightly past its bound stays there, until `settle`.
    cdef double length = sign * (bound - s.value[leaving]) / s.change[leaving]
    if length > 0:
        axpy(&s.value[0], sign * length, &s.change[0], s.total)
        s.value[leaving] = bound
    if leaving != entering:
        pivot(s, slot, leaving)
    s.steps, s.is_settled = s.steps + 1, False
    s.stalls = s.stalls + 1 if length * size <= FEASIBILITY else 0
    if s.stalls >= MAX_STALLS and s.settlings <= MAX_PERTURBATIONS:
        perturb(s)
    return True


cdef inline double drift(State s, Py_ssize_t slot) noexcept nogil:
    """How far the tight rows stray along the edge. They are then held to their course."""
    cdef Py_ssize_t p, row
    cdef double worst = 0, course
    for p in range(s.k):
        row, course = s.n + s.tight[p], s.n + p == slot
        worst = max(worst, fabs(s.change[row] - course))
        s.change[row] = course
    return worst


cdef void perturb(State s) noexcept nogil:
    """Move each bound on which a basic variable rests outwards, each by a different amount."""
    cdef double size = PERTURBATION / 5.0 ** max(s.settlings - 1, 0), scatter, amount
    cdef Py_ssize_t v
    for v in range(s.total):
        if is_basic(s, v) and not s.side[v] and s.low[v] < s.high[v]:
            scatter = (((v + s.steps) % 10007) ** 2 % 10007 * 0.6180339887498949) % 1.0
            amount = size * (1 + scatter) * (1 + fabs(s.value[v]))
            if s.value[v] - s.low[v] < amount / 2:
                s.low[v] -= amount
            if s.high[v] - s.value[v] < amount / 2:
                s.high[v] += amount
    s.is_perturbed, s.stalls = True, 0


cdef void settle(State s) noexcept nogil:
    """Go back to the true bounds, put what is not basic within them, and solve for the rest."""
    cdef Py_ssize_t v
    for v in range(s.total):
        s.low[v], s.high[v] = s.lower[v], s.upper[v]
        if not is_basic(s, v):
            s.value[v] = min(max(s.value[v], s.low[v]), s.high[v])
    recompute(s)
    s.settlings, s.stalls, s.is_perturbed, s.is_settled = s.settlings + 1, 0, False, True


cdef void recompute(State s) noexcept nogil:
    refine_values(s)
    s.infeasible = 0
    memset(&s.side[0], 0, s.total)
    fill(&s.gradient[0], 0, s.n)
    classify(s)


cdef bint classify(State s) noexcept nogil:
    """Bring `side` and the gradient of the infeasibility up to date. True if they changed."""
    cdef const double* value = &s.value[0]
    cdef const double* low = &s.low[0]
    cdef const double* high = &s.high[0]
    cdef int8_t* sides = &s.side[0]
    cdef Py_ssize_t v
    cdef double allowed
    cdef int side, changed = False
    for v in range(s.total):
        allowed = FEASIBILITY * (1 + fabs(value[v]))
        side = (value[v] > high[v] + allowed) - (value[v] < low[v] - allowed)
        if side != sides[v]:
            side *= is_basic(s, v)  # only `settle` moves what is not basic
            if v < s.n:
                s.gradient[v] += side - sides[v]
            else:
                add_line(&s.gradient[0], s.n, side - sides[v], s.rows, v - s.n)
            s.infeasible += (side != 0) - (sides[v] != 0)
            sides[v], changed = side, True
    return changed


cdef double reprice(State s, const double* cost) noexcept nogil:
    """Compute the reduced costs of the present objective. Return the size of its gradient."""
    cdef double scale = s.infeasible > 0
    cdef Py_ssize_t j
    for j in range(s.n):
        s.reduced[j] = s.gradient[j] if s.infeasible else cost[j]
        scale = max(scale, fabs(s.reduced[j]))
    btran(s, &s.reduced[0])
    return scale
