// Products of a weight matrix with a few rows. All matrices are float32 in C order.
//
// A BLAS first copies the weights into its own layout, which at a batch of 20 takes longer than the
// arithmetic. These loops read them once, where they are, and square them on the way if asked.

#include <algorithm>
#include <cstddef>
#include <vector>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#define LOOP_INLINE inline __attribute__((always_inline))
// Inlined behind PyTensor's checks, a loop would be taken for rarely run, and be optimised for size.
#define LOOP_HOT __attribute__((noinline, hot))
#define LOOP_EACH(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < count; i++)

namespace loops {

typedef std::ptrdiff_t Index;

// A tile of ROWS by VECTORS sums fills most of the processor's registers.
#if defined(__AVX512F__)
const int LANES = 16, VECTORS = 4;
#elif defined(__AVX__)
const int LANES = 8, VECTORS = 2;
#else
const int LANES = 4, VECTORS = 2;
#endif
const int ROWS = 5;
// The floats in a cache line, and the rows of the weights that are read side by side.
const Index LINE = 16, BAND = 20;

struct Matrix {
    float* data;
    Index rows, columns, stride;

    float* at(Index row, Index column) const { return data + row * stride + column; }
};

// A copy whose rows start on cache lines, so that no load straddles two.
struct Aligned : Matrix {
    std::vector<float> memory;

    explicit Aligned(const Matrix& source) : Matrix(source) {
        stride = ((columns + LINE - 1) / LINE | 1) * LINE;
        memory.resize(rows * stride + LINE);
        data = memory.data() + -(std::size_t) memory.data() / sizeof(float) % LINE;
        for (Index row = 0; row < rows; row++) std::copy_n(source.at(row, 0), columns, at(row, 0));
    }
};

// While one lives, denormal numbers count as 0. Saturated units make them, and they are slow on x86.
struct NoDenormals {
#ifdef __SSE2__
    const unsigned before = _mm_getcsr();
    NoDenormals() { _mm_setcsr(before | 0x8040); }
    ~NoDenormals() { _mm_setcsr(before); }
#endif
};

template <int lanes> struct Of {
    typedef float Vector __attribute__((vector_size(4 * lanes), aligned(4), may_alias));
};
template <> struct Of<1> { typedef float Vector; };

// R rows of C vectors, kept in registers.
template <int R, int C, int lanes> struct Tile {
    typedef typename Of<lanes>::Vector Vector;
    Vector sums[R][C];

    LOOP_INLINE Tile() { LOOP_EACH(r, R) LOOP_EACH(c, C) sums[r][c] = Vector{}; }
    static LOOP_INLINE Vector& vector(const float* row, int c = 0) { return *(Vector*) (row + c * lanes); }

    // Ask early for the tile two places to the right.
    static LOOP_INLINE void fetch(const float* corner, Index stride) {
        LOOP_EACH(r, R) for (int c = 0; c < C * lanes; c += LINE)
            __builtin_prefetch(corner + r * stride + 2 * C * lanes + c, 0, 2);
    }

    // sums[r] += a[r * across + k * along] * b[k], for each row k of b
    template <bool squared>
    LOOP_INLINE void add(const float* a, Index across, Index along, const Matrix& b, Index column) {
        const float* next = b.at(0, column);
        for (Index k = 0; k < b.rows; k++, a += along, next += b.stride) {
            Vector row[C];
            LOOP_EACH(c, C) row[c] = squared ? vector(next, c) * vector(next, c) : vector(next, c);
            LOOP_EACH(r, R) LOOP_EACH(c, C) sums[r][c] += a[r * across] * row[c];
        }
    }
};

template <int C, int lanes, class Work>
LOOP_INLINE void strips(const Work& work, Index first, Index last, Index& column, Index columns) {
    for (; column + C * lanes <= columns; column += C * lanes) {
        Index row = first;
        for (; row + ROWS <= last; row += ROWS) work.template tile<ROWS, C, lanes>(row, column);
        for (; row < last; row++) work.template tile<1, C, lanes>(row, column);
    }
}

// Cover the rows from first to last with tiles, which get narrower at the right edge.
template <class Work> LOOP_HOT void cover(const Work work, Index first, Index last, Index columns) {
    Index column = 0;
    strips<VECTORS, LANES>(work, first, last, column, columns);
    strips<1, LANES>(work, first, last, column, columns);
    strips<1, 4>(work, first, last, column, columns);
    strips<1, 1>(work, first, last, column, columns);
}

template <bool squared> struct Forward {
    Matrix a, W, out;

    template <int R, int C, int lanes> LOOP_INLINE void tile(Index row, Index column) const {
        Tile<R, C, lanes> t;
        if (row < W.rows) t.fetch(W.at(row, column), W.stride);
        t.template add<squared>(a.at(row, 0), a.stride, 1, W, column);
        LOOP_EACH(r, R) LOOP_EACH(c, C) t.vector(out.at(row + r, column), c) += t.sums[r][c];
    }
};

// out = a W
template <bool squared> void forward(const Matrix& a, const Matrix& W, const Matrix& out) {
    std::fill_n(out.data, out.rows * out.stride, 0.f);
    for (Index top = 0; top < W.rows; top += BAND) {
        const Index depth = std::min(BAND, W.rows - top);
        const Matrix left = {a.at(0, top), a.rows, depth, a.stride};
        const Matrix band = {W.at(top, 0), depth, W.columns, W.stride};
        cover(Forward<squared>{left, band, out}, 0, out.rows, out.columns);
    }
}

template <int lanes> LOOP_INLINE float total(const typename Of<lanes>::Vector& whole) {
    const auto* halves = (const typename Of<lanes / 2>::Vector*) &whole;
    return total<lanes / 2>(halves[0] + halves[1]);
}
template <> LOOP_INLINE float total<1>(const float& whole) { return whole; }

// The inner products of R rows of a with C rows of W.
template <bool squared, int R, int C>
LOOP_HOT void dots(const Matrix a, const Matrix W, const Matrix out, Index row, Index top) {
    Tile<R, C, LANES> t;
    const float* later = W.at(top + C + row / ROWS % C, 0);
    Index k = 0;
    for (; k + LANES <= W.columns; k += LANES) {
        __builtin_prefetch(later + k, 0, 2);
        typename Of<LANES>::Vector w[C];
        LOOP_EACH(c, C) w[c] = t.vector(W.at(top + c, k));
        if (squared) LOOP_EACH(c, C) w[c] *= w[c];
        LOOP_EACH(r, R) LOOP_EACH(c, C) t.sums[r][c] += t.vector(a.at(row + r, k)) * w[c];
    }
    LOOP_EACH(r, R) LOOP_EACH(c, C) *out.at(row + r, top + c) = total<LANES>(+t.sums[r][c]);
    for (; k < W.columns; k++) LOOP_EACH(c, C) {
        const float w = *W.at(top + c, k);
        LOOP_EACH(r, R) *out.at(row + r, top + c) += *a.at(row + r, k) * (squared ? w * w : w);
    }
}

template <bool squared, int C> void bands(const Matrix& a, const Matrix& W, const Matrix& out, Index& top) {
    for (; top + C <= W.rows; top += C) {
        Index row = 0;
        for (; row + ROWS <= a.rows; row += ROWS) dots<squared, ROWS, C>(a, W, out, row, top);
        for (; row < a.rows; row++) dots<squared, 1, C>(a, W, out, row, top);
    }
}

// out = a W'
template <bool squared> void backward(const Matrix& a, const Matrix& W, const Matrix& out) {
    const Aligned left(a);
    Index top = 0;
    bands<squared, VECTORS>(left, W, out, top);
    bands<squared, 1>(left, W, out, top);
}

struct Descent {
    Matrix W, a, b, c, d;

    template <int R, int C, int lanes> LOOP_INLINE void tile(Index row, Index column) const {
        Tile<R, C, lanes> t;
        float* corner = W.at(row, column);
        t.fetch(corner, W.stride);
        t.template add<false>(c.at(0, row), 1, c.stride, d, column);
        LOOP_EACH(r, R) LOOP_EACH(v, C) t.sums[r][v] *= t.vector(corner + r * W.stride, v);
        t.template add<false>(a.at(0, row), 1, a.stride, b, column);
        // Reading the weights again is cheaper than keeping them, for which no registers are left.
        asm("" : "+r"(corner));
        LOOP_EACH(r, R) LOOP_EACH(v, C) t.vector(corner + r * W.stride, v) -= t.sums[r][v];
    }
};

// W -= a'b + W * c'd, where * is element-wise
inline void descend(const Matrix& W, const Matrix& a, const Matrix& b, const Matrix& c, const Matrix& d) {
    const Aligned plain(b), scaled(d);
    for (Index top = 0; top < W.rows; top += BAND)
        cover(Descent{W, a, plain, c, scaled}, top, std::min(top + BAND, W.rows), W.columns);
}

struct Momentum {
    Matrix W, V, a, b;
    float momentum, rate;

    template <int R, int C, int lanes> LOOP_INLINE void tile(Index row, Index column) const {
        Tile<R, C, lanes> t;
        t.fetch(W.at(row, column), W.stride);
        t.fetch(V.at(row, column), V.stride);
        t.template add<false>(a.at(0, row), 1, a.stride, b, column);
        LOOP_EACH(r, R) LOOP_EACH(c, C) {
            t.sums[r][c] += momentum * t.vector(V.at(row + r, column), c);
            t.vector(V.at(row + r, column), c) = t.sums[r][c];
            t.vector(W.at(row + r, column), c) -= rate * t.sums[r][c];
        }
    }
};

// V = momentum V + a'b, and then W -= rate V
inline void coast(const Matrix& W, const Matrix& V, const Matrix& a, const Matrix& b, float momentum,
                  float rate) {
    const Aligned right(b);
    for (Index top = 0; top < W.rows; top += BAND)
        cover(Momentum{W, V, a, right, momentum, rate}, top, std::min(top + BAND, W.rows), W.columns);
}

}  // namespace loops
