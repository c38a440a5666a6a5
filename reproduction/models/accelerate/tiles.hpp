// Runs the steps that schedule.py lays out. It knows no graph, so it is compiled once on a machine.
//
// A stage is a list of instructions whose results have one shape. It is run on one tile of that shape at a
// time, in slots that stay in the first cache. So a gradient goes from its product into the weights' update
// without ever being an array. All numbers are float32.

#include <math.h>
#include <sched.h>
#include <string.h>
#include <time.h>

#define INLINE inline __attribute__((always_inline))
#define EACH(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)

// A product keeps ROWS by VECTORS sums, which fill most of the processor's registers.
#if defined(__AVX512F__)
#pragma GCC target("prefer-vector-width=512")
const int LANES = 16, VECTORS = 4;
#elif defined(__AVX__)
const int LANES = 8, VECTORS = 2;
#else
const int LANES = 4, VECTORS = 2;
#endif
const int ROWS = 6, SPAN = LANES * VECTORS, HEIGHT = 12, WIDTH = 64;

typedef long long Index;
typedef float Vector __attribute__((vector_size(4 * LANES), may_alias));
typedef float Four __attribute__((vector_size(16), aligned(4), may_alias));

// The tables of schedule.py. An array's address counts from that of its feed, which moves with each step.
struct Array { Index feed, address, down, across; };
struct Instruction { Index operation, slot, inputs[3], downs[3]; Array a, b; Index depth, squared, panel; };
struct Strip { Index first, last, rows, column, columns, needs; };
struct Feed { Index address, step; };

// To within two units in the last place, and without a branch, so that a loop of it is vectorised.
INLINE float exponential(float x) {
    const float within = x < -88 ? -88 : x > 89 ? 89 : x, shifted = within * 1.44269504f + 12583039;
    const float n = shifted - 12583039, r = within - n * 0.693359375f + n * 2.12194440e-4f;
    const float tail = 1.f / 24 + r * (1.f / 120 + r * (1.f / 720 + r * (1.f / 5040)));
    const float power = __builtin_bit_cast(float, __builtin_bit_cast(unsigned, shifted) << 23);
    return power * (1 + r * (1 + r * (0.5f + r * (1.f / 6 + r * tail))));
}

// PyTensor's names for the element-wise operations that can run here.
#define ELEMENTWISE(F) \
    F(Identity, a) F(Add, a + b) F(Sub, a - b) F(Mul, a * b) F(TrueDiv, a / b) F(Neg, -a) F(Sqr, a * a) \
    F(Sqrt, sqrtf(a)) F(Reciprocal, 1 / a) F(Abs, fabsf(a)) F(Sign, a > 0 ? 1 : a < 0 ? -1 : a) \
    F(Maximum, a > b || a != a ? a : b) F(Minimum, a < b || a != a ? a : b) F(Switch, a ? b : c) \
    F(GE, a >= b) F(GT, a > b) F(LE, a <= b) F(LT, a < b) F(EQ, a == b) F(Pow, powf(a, b)) \
    F(Exp, exponential(a)) F(Sigmoid, 1 / (1 + exponential(-a))) F(Tanh, tanhf(a)) F(Log, logf(a)) \
    F(Log1p, log1pf(a)) F(Softplus, (a > 0 ? a : 0) + log1pf(exponential(-fabsf(a))))
#define OPERATIONS(F) F(Load, ) F(Store, ) F(Product, ) F(RowMaximum, ) ELEMENTWISE(F)
#define ENUMERATE(name, value) name,
#define SPELL(name, value) #name " "
enum { OPERATIONS(ENUMERATE) };

struct Matrix {
    float* data;
    Index down, across;

    Matrix(const Array& a, const Feed* feeds, Index step) : down(a.down), across(a.across) {
        data = (float*) (feeds[a.feed].address + step * feeds[a.feed].step + a.address);
    }
    INLINE float* at(Index row, Index column) const { return data + row * down + column * across; }
};

INLINE void copy(float* to, const float* from, int count) {
    if (count == WIDTH) memcpy(to, from, 4 * WIDTH);
    else memcpy(to, from, 4 * count);
}

template <int WRITE = 0>
INLINE void fetch(const float* row) { EACH(line, WIDTH / 16) __builtin_prefetch(row + 16 * line, WRITE); }

// A strip of the right operand of a product, in the order in which the product reads it.
static void pack(const Matrix b, Index depth, const Strip& s, bool squared, float* panel) {
    const auto place = [=](Index k, int c) { return panel + c / SPAN * SPAN * depth + k * SPAN + c % SPAN; };
    Index k = 0;
    int c = 0;
    if (b.across == 1 && s.columns == WIDTH) for (c = WIDTH; k < depth; k++) {
        fetch(b.at(k + 16, s.column));
        EACH(part, WIDTH / SPAN) memcpy(place(k, part * SPAN), b.at(k, s.column + part * SPAN), 4 * SPAN);
    }
    // A transposed operand is turned in squares of four.
    else if (b.down == 1) for (c = s.columns / 4 * 4; k + 16 <= depth; k += 16) {
        for (int j = 0; j < c; j += 4) EACH(part, 4) {
            Four rows[4];
            __builtin_prefetch(b.at(k + 48, s.column + j + part));
            EACH(i, 4) rows[i] = *(Four*) b.at(k + 4 * part, s.column + j + i);
            EACH(i, 4) *(Four*) place(k + 4 * part + i, j) = Four{rows[0][i], rows[1][i], rows[2][i], rows[3][i]};
        }
    }
    for (Index rest = c == s.columns ? k : 0; rest < depth; rest++)
        for (int j = rest < k ? c : 0; j < s.columns; j++) *place(rest, j) = *b.at(rest, s.column + j);
    if (squared) for (Index i = 0; i < depth * WIDTH; i++) panel[i] *= panel[i];
}

// R rows of a, from `row` on, times C vectors of a panel. Fewer rows than R are left to a smaller R.
template <int R, int C>
void multiply(const Matrix a, Index row, int rows, Index depth, const float* panel, float* out) {
    for (; rows >= R; rows -= R, row += R, out += R * WIDTH) {
        Vector sums[R][C] = {};
        const float* left = a.at(row, 0);
        for (Index k = 0; k < depth; k++, left += a.across) {
            const Vector* right = (const Vector*) (panel + k * SPAN);
            EACH(r, R) EACH(c, C) sums[r][c] += left[r * a.down] * right[c];
        }
        EACH(r, R) EACH(c, C) ((Vector*) (out + r * WIDTH))[c] = sums[r][c];
    }
    if constexpr (R > 1) if (rows) multiply<(R > 2 ? R - 2 : 1), C>(a, row, rows, depth, panel, out);
}

INLINE void perform(const Instruction& i, const Matrix a, const Strip& s, Index row, int rows, float* memory) {
    float* const out = memory + i.slot;
    switch (i.operation) {
    case Load:
        for (int r = 0; r < (a.down ? rows : 1); r++)
            if (a.across == 1) fetch(a.at(row + r + HEIGHT, s.column)), copy(out + r * WIDTH, a.at(row + r, s.column), s.columns);
            else if (!a.across) EACH(v, WIDTH / LANES) ((Vector*) (out + r * WIDTH))[v] = *a.at(row + r, 0) - Vector{};
            else for (int c = 0; c < s.columns; c++) out[r * WIDTH + c] = *a.at(row + r, s.column + c);
        return;
    case Store:
        for (int r = 0; r < rows; r++) fetch<1>(a.at(row + r + HEIGHT, s.column)), copy(a.at(row + r, s.column), out + r * WIDTH, s.columns);
        return;
    case Product:
        for (int c = 0; c < s.columns;) {
            const bool wide = c % SPAN == 0 && s.columns - c > SPAN / 2;
            const float* panel = memory + i.panel + c / SPAN * SPAN * i.depth + c % SPAN;
            (wide ? multiply<ROWS, VECTORS> : multiply<ROWS, 1>)(a, row, rows, i.depth, panel, out + c);
            c += wide ? SPAN : LANES;
        }
        return;
    case RowMaximum:
        for (int r = 0; r < rows; r++) {
            float& most = out[r * WIDTH] = -INFINITY;
            for (Index k = 0; k < i.depth; k++) if (!(*a.at(row + r, k) <= most) && most == most) most = *a.at(row + r, k);
        }
        return;
#define APPLY(name, value) case name: \
        for (int r = 0; r < rows; r++) { \
            const float *as = memory + i.inputs[0] + r * i.downs[0], *bs = memory + i.inputs[1] + r * i.downs[1]; \
            const float* cs = memory + i.inputs[2] + r * i.downs[2]; \
            _Pragma("GCC ivdep") for (int j = 0; j < WIDTH; j++) { \
                const float a = as[j], b = bs[j], c = cs[j]; \
                out[r * WIDTH + j] = value; \
            } \
        } \
        return;
    ELEMENTWISE(APPLY)
    }
}

// For the benchmark: while this is not negative, the threads add their nanoseconds in products to it.
extern "C" { Index product_time = -1; }

struct Stopwatch {
    const bool on;
    Index& total;

    static Index now() {
        timespec time;
        clock_gettime(CLOCK_MONOTONIC, &time);
        return 1000000000LL * time.tv_sec + time.tv_nsec;
    }
    Stopwatch(bool on, Index& total) : on(on), total(total) { if (on) total -= now(); }
    ~Stopwatch() { if (on) total += now(); }
};

extern "C" const char* operations() { return OPERATIONS(SPELL); }

// Any number of threads may call this at once, each with its own memory. They take the strips in turn, and
// count those that are taken and those that are done. No sum is shared, so the result is that of one thread.
extern "C" void run(const Instruction* code, const Strip* strips, Index count, const Feed* feeds, Index steps,
                    Index* taken, Index* done, float* memory) {
#ifdef __SSE2__
    // Denormal numbers count as 0. Saturated units make them, and they are slow on x86.
    const unsigned control = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(control | 0x8040);
#endif
    const bool timed = product_time >= 0;
    Index spent = 0;
    for (Index next; (next = __atomic_fetch_add(taken, 1, __ATOMIC_RELAXED)) < count * steps;) {
        const Index step = next / count;
        const Strip& s = strips[next % count];
        for (int spins = 0; __atomic_load_n(done, __ATOMIC_ACQUIRE) < step * count + s.needs; spins++)
            if (spins > 100000) sched_yield();
        for (const Instruction* i = code + s.first; i < code + s.last; i++)
            if (i->operation == Product) {
                const Stopwatch watch(timed, spent);
                pack(Matrix(i->b, feeds, step), i->depth, s, i->squared, memory + i->panel);
            }
        for (Index row = 0; row < s.rows; row += HEIGHT)
            for (const Instruction* i = code + s.first; i < code + s.last; i++) {
                const Stopwatch watch(timed && i->operation == Product, spent);
                const int rows = s.rows - row < HEIGHT ? s.rows - row : HEIGHT;
                perform(*i, Matrix(i->a, feeds, step), s, row, rows, memory);
            }
        __atomic_fetch_add(done, 1, __ATOMIC_RELEASE);
    }
    __atomic_fetch_add(&product_time, spent, __ATOMIC_RELAXED);
#ifdef __SSE2__
    __builtin_ia32_ldmxcsr(control);
#endif
}
