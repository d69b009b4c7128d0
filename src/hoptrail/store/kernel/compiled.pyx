# cython: language_level=3, wraparound=False, auto_pickle=False, cdivision=True
"""The kernel in Cython. `portable` documents each function, and a test holds the two equal.

Every read of a graph's arrays has its bounds checked, so a damaged file raises IndexError. Only
handles and this module's own buffers are read through pointers.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.object cimport PyObject_GenericSetAttr
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

from hoptrail.graph.terms import Node
from hoptrail.store.handles import IndexSet

FEW_MEMBERS = 2000

cdef enum:
    INSERTION_SORTED = 48  # items, beyond which a call of numpy's sort is faster


cdef struct Members:
    const int32_t* at
    Py_ssize_t size


cdef inline Members members_of(handle) except *:
    cdef const char* start = handle  # a TypeError unless it is bytes
    return Members(<const int32_t*>start, len(handle) >> 2)


cdef inline bint holds(Members members, int64_t index) noexcept:
    cdef Py_ssize_t low = 0, high = members.size, middle
    while low < high:
        middle = (low + high) >> 1
        if members.at[middle] < index:
            low = middle + 1
        else:
            high = middle
    return low < members.size and members.at[low] == index


cdef class Numbers:
    """A list of integers that grows."""

    cdef int64_t* at
    cdef Py_ssize_t size, room

    def __dealloc__(self):
        PyMem_Free(self.at)

    cdef int add(self, int64_t number) except -1:
        cdef void* grown
        if self.size == self.room:
            grown = PyMem_Realloc(self.at, (2 * self.room + 64) * sizeof(int64_t))
            if grown == NULL:
                raise MemoryError
            self.at, self.room = <int64_t*>grown, 2 * self.room + 64
        self.at[self.size] = number
        self.size += 1
        return 0

    cdef int sort(self) except -1:
        cdef Py_ssize_t done, place
        cdef int64_t number
        for done in range(1, self.size):
            number, place = self.at[done], done
            if self.size > INSERTION_SORTED and self.at[place - 1] > number:
                np.frombuffer(self, np.int64).sort()
                break
            while place and self.at[place - 1] > number:
                self.at[place] = self.at[place - 1]
                place -= 1
            self.at[place] = number
        return 0

    cdef object to_handle(self):
        """Return the set of these numbers, which are indices."""
        self.sort()
        cdef bytes packed = PyBytes_FromStringAndSize(NULL, 4 * self.size)
        cdef int32_t* kept = <int32_t*><char*>packed
        cdef Py_ssize_t place, size = 0
        for place in range(self.size):
            if not place or self.at[place] != self.at[place - 1]:
                kept[size] = <int32_t>self.at[place]
                size += 1
        return IndexSet(packed[: 4 * size])

    def __getbuffer__(self, Py_buffer* view, int flags):
        view.buf, view.obj, view.len = self.at, self, self.size * sizeof(int64_t)
        view.readonly, view.itemsize, view.ndim = 0, 1, 1
        view.format = view.internal = NULL
        view.shape = view.strides = view.suboffsets = NULL


cdef object filtered(handle, other, bint wanted):
    """Return the members of a set that another holds, or else those that it lacks."""
    cdef Members own = members_of(handle), theirs = members_of(other)
    cdef Numbers kept = Numbers()
    cdef Py_ssize_t place
    for place in range(own.size):
        if holds(theirs, own.at[place]) == wanted:
            kept.add(own.at[place])
    return handle if kept.size == own.size else kept.to_handle()


def union(first, second):
    cdef Members one = members_of(first), other = members_of(second)
    cdef Numbers merged = Numbers()
    cdef Py_ssize_t i = 0, j = 0
    while i < one.size or j < other.size:
        if j == other.size or (i < one.size and one.at[i] < other.at[j]):
            merged.add(one.at[i])
            i += 1
        else:
            merged.add(other.at[j])
            j += 1
    return merged.to_handle()


def intersect(first, second):
    if len(first) > len(second):
        first, second = second, first
    return filtered(first, second, True)


def subtract(first, second):
    return filtered(first, second, False)


cdef class Edges:
    cdef const int64_t[::1] term_groups, keys, offsets
    cdef const int32_t[::1] targets
    cdef int64_t slots

    def __init__(self, arrays, slots):
        self.term_groups, self.keys = arrays.term_groups, arrays.group_keys
        self.offsets, self.targets, self.slots = arrays.group_offsets, arrays.targets, slots

    cdef (int64_t, int64_t) run(self, int64_t term, int64_t slot) except *:
        """Return a term's range of the targets in a slot, which may be empty."""
        cdef int64_t key = term * self.slots + slot, middle
        cdef int64_t low = self.term_groups[term], high = self.term_groups[term + 1]
        while low < high:
            middle = (low + high) >> 1
            if self.keys[middle] < key:
                low = middle + 1
            elif self.keys[middle] > key:
                high = middle
            else:
                return self.offsets[middle], self.offsets[middle + 1]
        return 0, 0

    cdef inline int64_t degree(self, int64_t term) except? -1:
        return self.offsets[self.term_groups[term + 1]] - self.offsets[self.term_groups[term]]

    def follow(self, handle, int64_t slot):
        cdef Members own = members_of(handle)
        cdef Numbers reached = Numbers()
        cdef int64_t place, edge, start, end
        for place in range(own.size):
            start, end = self.run(own.at[place], slot)
            for edge in range(start, end):
                reached.add(self.targets[edge])
        return reached.to_handle()

    def follow_any(self, handle, const uint8_t[::1] slots):
        cdef Members own = members_of(handle)
        cdef Numbers reached = Numbers()
        cdef int64_t place, term, group, edge
        for place in range(own.size):
            term = own.at[place]
            for group in range(self.term_groups[term], self.term_groups[term + 1]):
                if slots[self.keys[group] - term * self.slots]:
                    for edge in range(self.offsets[group], self.offsets[group + 1]):
                        reached.add(self.targets[edge])
        return reached.to_handle()

    cdef int reach(
        self, int64_t term, int64_t slot, Members ends, Numbers found, Py_ssize_t limit
    ) except -1:
        """Add the ends that are a term's targets in a slot, until `found` has `limit` items."""
        cdef int64_t start, end, place
        start, end = self.run(term, slot)
        if start >= end:
            return 0
        if start < 0 or end > self.targets.shape[0]:
            raise IndexError("a group's targets are out of range")
        cdef Members fewer = Members(&self.targets[start], end - start), more = ends
        if fewer.size > more.size:
            fewer, more = more, fewer
        for place in range(fewer.size):
            if found.size >= limit:
                break
            if holds(more, fewer.at[place]):
                found.add(fewer.at[place])
        return 0

    def having(self, handle, int64_t slot, ends):
        cdef Members own = members_of(handle), wanted = members_of(ends)
        cdef Numbers kept = Numbers(), found = Numbers()
        cdef Py_ssize_t place
        for place in range(own.size):
            found.size = 0
            self.reach(own.at[place], slot, wanted, found, 1)
            if found.size:
                kept.add(own.at[place])
        return kept.to_handle()

    def between(self, handle, int64_t slot, ends, Py_ssize_t limit):
        cdef Members own = members_of(handle), wanted = members_of(ends)
        cdef Numbers found = Numbers()
        cdef Py_ssize_t place, edge
        cdef list edges = []
        for place in range(own.size):
            if found.size >= limit:
                break
            self.reach(own.at[place], slot, wanted, found, limit)
            for edge in range(len(edges), found.size):
                edges.append((own.at[place], found.at[edge]))
        return edges

    def count_triples(self, handle, list labels):
        cdef Members own = members_of(handle)
        cdef int64_t[::1] counts = np.zeros(self.slots, np.int64)
        cdef Numbers met = Numbers()
        cdef int64_t place, term, group, slot
        for place in range(own.size):
            term = own.at[place]
            for group in range(self.term_groups[term], self.term_groups[term + 1]):
                slot = self.keys[group] - term * self.slots
                if not counts[slot]:
                    met.add(slot)
                counts[slot] += self.offsets[group + 1] - self.offsets[group]
        met.sort()
        cdef dict found = {}
        for slot in met.at[: met.size]:
            if labels[slot] is not None:
                found[labels[slot]] = counts[slot]
        return found

    def by_degree(self, handle, Py_ssize_t limit):
        cdef Members own = members_of(handle)
        cdef Numbers ranked = Numbers()
        cdef int64_t place, key
        for place in range(own.size):  # an index has 31 bits
            ranked.add(own.at[place] - self.degree(own.at[place]) * 0x80000000LL)
        ranked.sort()
        return [key & 0x7FFFFFFF for key in ranked.at[: min(limit, ranked.size)]]

    def shared_targets(
        self, handle, const uint8_t[::1] slots, int64_t largest, int64_t fewest, Py_ssize_t limit
    ):
        cdef Members own = members_of(handle)
        cdef Numbers keys = Numbers()
        cdef int64_t place, term, group, slot, edge, start, end, count = 0
        for place in range(own.size):
            term = own.at[place]
            for group in range(self.term_groups[term], self.term_groups[term + 1]):
                slot = self.keys[group] - term * self.slots
                if slots[slot] and self.offsets[group + 1] - self.offsets[group] <= largest:
                    for edge in range(self.offsets[group], self.offsets[group + 1]):
                        keys.add(self.targets[edge] * self.slots + slot)
        keys.sort()
        cdef list best = []
        cdef double weight, least = 0
        for place in range(keys.size):
            count += 1
            if place + 1 < keys.size and keys.at[place + 1] == keys.at[place]:
                continue
            term, slot = keys.at[place] // self.slots, keys.at[place] % self.slots
            start, end = self.run(term, slot + 1)
            weight = (end - start) * sqrt(count)
            if count < own.size and end - start >= fewest and weight > least:
                best.append((-weight, term, slot, count))
                if len(best) > 2 * limit:
                    best = sorted(best)[: limit + 1]
                    least = -best[limit][0]
            count = 0
        return [(item[2], item[1], item[3]) for item in sorted(best)[:limit]]


cdef class Texts:
    cdef const uint8_t[::1] text
    cdef const int64_t[::1] offsets

    def __init__(self, text, offsets):
        self.text, self.offsets = text, offsets

    cpdef str get(self, int64_t index):
        cdef int64_t start = self.offsets[index], end = self.offsets[index + 1]
        if not 0 <= start <= end <= self.text.shape[0]:
            raise IndexError("a string's bytes are out of range")
        if start == end:
            return ""
        return PyUnicode_DecodeUTF8(<const char*>&self.text[start], end - start, NULL)

    def nodes(self, indices):
        cdef list nodes = []
        new = object.__new__
        for index in indices:  # a frozen dataclass has a slow constructor
            node = new(Node)
            PyObject_GenericSetAttr(node, "id", self.get(index))
            nodes.append(node)
        return nodes

    def find(self, wanted, int64_t low, int64_t high):
        cdef bytes encoded = wanted.encode("utf-8", "surrogatepass")
        cdef const uint8_t* key = encoded
        cdef int64_t middle, start, size, same, shorter, order
        while low < high:
            middle = (low + high) >> 1
            start = self.offsets[middle]
            size = self.offsets[middle + 1] - start
            same, shorter = 0, min(size, len(encoded))
            while same < shorter and self.text[start + same] == key[same]:
                same += 1
            order = self.text[start + same] - key[same] if same < shorter else size - len(encoded)
            if order < 0:
                low = middle + 1
            elif order > 0:
                high = middle
            else:
                return middle
        return None
