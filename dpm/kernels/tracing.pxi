# Finding the placements that score well in a chain's tables, and tracing each down to its votes.

cdef struct Vote:
    int filter, level
    int[2] cell, displacement
    double response, score


cdef struct Place:
    int component, level, row, column


cdef struct Trail:
    Vote* next_vote
    double bias


def search(
    Tables chain not None, const int[::1] components not None, double threshold, bint compete
):
    """`(component, level, row, column)` of each placement that scores above `threshold`."""
    # This is quicker than another thread hands the GIL back, so it is kept.
    cdef Py_ssize_t count = scan(chain, components, threshold, compete, NULL)
    places = np.empty((count, 4), np.intc)
    cdef int[:, ::1] view = places
    if count:
        scan(chain, components, threshold, compete, <Place*>&view[0, 0])
    return places


cdef Py_ssize_t scan(
    Tables chain, const int[::1] components, double threshold, bint compete, Place* places
) noexcept nogil:
    cdef Py_ssize_t octave, component, y, x, count = 0
    cdef const Table* table
    for octave in range(chain.octaves):
        for component in range(components.shape[0]):
            table = chain.at(components[component], octave)
            for y in range(table.rows):
                for x in range(table.columns):
                    if table.data[y * table.stride + x] <= threshold:
                        continue
                    if compete and component != best_of(
                        chain, &components[0], 1, components.shape[0], octave, y * table.stride + x
                    ):
                        continue
                    if places != NULL:
                        places[count] = Place(
                            component, octave * chain.interval + chain.step,
                            y + table.top, x + table.left,
                        )
                    count += 1
    return count


cdef Py_ssize_t best_of(
    Tables chain, const int* nodes, Py_ssize_t stride, Py_ssize_t count, Py_ssize_t octave,
    Py_ssize_t entry,
) noexcept nogil:
    """Which of several tables of one shape is greatest at `entry`; the first on a tie."""
    cdef Py_ssize_t i, winner = 0
    cdef const float* data
    cdef float best = -INFINITY
    for i in range(count):
        data = chain.at(nodes[i * stride], octave).data
        if data != NULL and data[entry] > best:
            winner, best = i, data[entry]
    return winner


def trace(
    Tables chain not None, const int[::1] components not None, const int[:, ::1] places not None,
    votes,
):
    """Fill each row of `votes`, and return `(n, 2)` scores and biases."""
    cdef Vote[:, ::1] slots = votes
    totals = np.empty((places.shape[0], 2))
    cdef double[:, ::1] view = totals
    cdef Py_ssize_t i, octave, y, x, slot
    cdef const Place* place
    cdef const Table* table
    cdef Trail trail
    with nogil:
        for i in range(places.shape[0]):
            place = <const Place*>&places[i, 0]
            octave = place.level // chain.interval
            view[i, 0] = -INFINITY
            if 0 <= place.component < components.shape[0] and place.level >= 0:
                if octave < chain.octaves:
                    table = chain.at(components[place.component], octave)
                    y, x = place.row - table.top, place.column - table.left
                    if 0 <= y < table.rows and 0 <= x < table.columns:
                        view[i, 0] = table.data[y * table.stride + x]
            if view[i, 0] == -INFINITY:
                raise InputError(f"the model has no placement at {place[0]}")
            trail = Trail(&slots[i, 0], 0)
            descend(chain, components[place.component], octave, y, x, &trail)
            view[i, 1] = trail.bias
            for slot in range(trail.next_vote - &slots[i, 0], slots.shape[1]):
                slots[i, slot].filter = -1
    return totals


cdef void descend(
    Tables chain, Py_ssize_t index, Py_ssize_t octave, Py_ssize_t y, Py_ssize_t x, Trail* trail
) noexcept nogil:
    cdef const Node* node = &chain.nodes[index]
    cdef const Table* table = chain.at(index, octave)
    cdef const Table* child
    cdef const Link* link
    cdef const Move* move
    cdef Vote* vote = trail.next_vote
    cdef Py_ssize_t j, anchor_y, anchor_x, row, column
    if node.kind == FILTER:
        vote.filter = node.filter
        vote.level = octave * chain.interval + chain.step
        vote.cell[0], vote.cell[1] = y + table.top, x + table.left
        vote.response = vote.score = table.data[y * table.stride + x]
        trail.next_vote += 1
        return
    if node.kind == CHOICE:
        link = &chain.links[node.first_link]
        j = best_of(
            chain, &link.node, sizeof(Link) // sizeof(int), node.links, octave, y * table.stride + x
        )
        descend(chain, link[j].node, octave, y, x, trail)
        return
    trail.bias += node.bias[min(octave, 2)]
    for j in range(node.first_link, node.first_link + node.links):
        link, move, vote = &chain.links[j], &chain.moves[j], trail.next_vote
        child = chain.at(link.node, octave - link.finer)
        anchor_y, anchor_x = anchor_of(link, table, child, y, x)
        row, column = best_placement(child, move, anchor_y, anchor_x)
        descend(chain, link.node, octave - link.finer, row, column, trail)
        # A part made of several filters charges its move to the first of them.
        vote.score -= move.down.cost[row - anchor_y] + move.across.cost[column - anchor_x]
        vote.displacement[0] += anchor_y - row
        vote.displacement[1] += anchor_x - column
