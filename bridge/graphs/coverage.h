/* Vector loops that add up the overlaps of one box with many.
 *
 * Neighbouring boxes are stored together in blocks, so that a loop visits only the blocks near the
 * box. Sums run in fixed lanes: every CPU gives the same bits. */
#ifndef BRIDGE_COVERAGE_H
#define BRIDGE_COVERAGE_H

#include <stddef.h>

#if defined(__x86_64__) && defined(__GLIBC__)
#define DISPATCHED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define DISPATCHED
#endif

#define BLOCK 16 /* as many as a node of dpm's BoxIndex holds */
/* A loop that is unrolled first does not become a vector. */
#define ALL_LANES _Pragma("GCC unroll 1") for (int l = 0; l < BLOCK; l++)

/* A rectangle whose pixels all cast the vote `density`. */
typedef struct { double x1, y1, x2, y2, density; } Piece;

typedef struct { double x1[BLOCK], y1[BLOCK], x2[BLOCK], y2[BLOCK], density[BLOCK]; } Block;

/* An accepted hypothesis that lies over a cell. */
typedef struct { double density, sigma; } Cover;

static inline double least(double a, double b) { return a < b ? a : b; }
static inline double most(double a, double b) { return a > b ? a : b; }

static inline double shared_area(Piece p, const Block *b, int l) {
    double width = least(p.x2, b->x2[l]) - most(p.x1, b->x1[l]);
    double height = least(p.y2, b->y2[l]) - most(p.y1, b->y1[l]);
    return most(width, 0) * most(height, 0);
}

static inline double fold(double *lane) {
    for (int half = BLOCK / 2; half; half /= 2)
        for (int l = 0; l < half; l++) lane[l] += lane[l + half];
    return lane[0];
}

static inline int meets(Piece p, const Piece *q) {
    return (p.x1 < q->x2) & (q->x1 < p.x2) & (p.y1 < q->y2) & (q->y1 < p.y2);
}

/* By how much the votes for a hypothesis made of `own` pieces exceed `level`, which is raised to
 * them if `accept`. A window has `depth` pieces, and no vote is above its `direct` one. */
DISPATCHED static double window_excess(const Piece *own, ptrdiff_t owned, double sigma,
                                       const Block *blocks, ptrdiff_t depth, const ptrdiff_t *near,
                                       ptrdiff_t count, const double *direct, double *level,
                                       int accept) {
    double lane[BLOCK] = {0};
    for (ptrdiff_t i = 0; i < count; i++) {
        const Block *first = blocks + near[i] * depth;
        const double *cap = direct + near[i] * BLOCK;
        double *now = level + near[i] * BLOCK, vote[BLOCK];
        Piece p = own[0];
        ALL_LANES vote[l] = shared_area(p, first, l) * least(p.density, first->density[l]);
        for (ptrdiff_t j = 0; j < owned; j++)
            for (const Block *b = first + (j == 0); b < first + depth; b++) {
                p = own[j];
                ALL_LANES vote[l] += shared_area(p, b, l) * least(p.density, b->density[l]);
            }
        ALL_LANES {
            vote[l] = most(least(sigma * vote[l], cap[l]), now[l]);
            lane[l] += vote[l] - now[l];
        }
        if (accept) ALL_LANES now[l] = vote[l];
    }
    return fold(lane);
}

/* How much more p covers of the edges under it than `covers` do. Blocks no denser than `floor` are
 * known to gain nothing. */
DISPATCHED static double pixel_excess(Piece p, double sigma, const Cover *covers, ptrdiff_t covered,
                                      double floor, const Block *blocks, const Piece *hulls,
                                      const ptrdiff_t *near, ptrdiff_t count, ptrdiff_t *kept) {
    double lane[BLOCK] = {0};
    ptrdiff_t live = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        kept[live] = near[i];
        live += meets(p, hulls + near[i]) & (hulls[near[i]].density > floor);
    }
    for (ptrdiff_t i = 0; i < live; i++) {
        const Block *b = blocks + kept[i];
        double now[BLOCK];
        ALL_LANES now[l] = covers[0].sigma * least(covers[0].density, b->density[l]);
        for (const Cover *c = covers + 1; c < covers + covered; c++)
            ALL_LANES now[l] = most(now[l], c->sigma * least(c->density, b->density[l]));
        ALL_LANES lane[l] +=
            shared_area(p, b, l) * most(sigma * least(p.density, b->density[l]) - now[l], 0);
    }
    return fold(lane);
}

#endif
