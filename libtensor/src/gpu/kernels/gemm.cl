/* c = alpha * a @ b + beta * c for any dtype. A group makes one square tile of c, through panels of
 * a and b in shared memory, and each thread keeps 4 x 4 of its sums. */
#define TILE 64
#define SIDE 16
#define PANEL 8

/* Entry (i, k) of a panel is `start[i * across + k * along]`, or 0 beyond the limits. */
FUNCTION void fill_panel(IN_SHARED T *panel, const GLOBAL T *start, i64 across, i64 along,
                         i64 width, i64 depth) {
    for (int entry = THREAD; entry < PANEL * TILE; entry += GROUP_SIZE) {
        int i = along == 1 ? entry / PANEL : entry % TILE,
            k = along == 1 ? entry % PANEL : entry / TILE;
        panel[k * TILE + i] =
            i < width && k < depth ? start[i * across + k * along] : OF(from_i64)(0);
    }
}

KERNEL void run(ARGUMENTS) {
    SHARED T of_a[PANEL * TILE], of_b[PANEL * TILE];
    READ_ARGUMENTS;
    i64 tiles_across = (given.columns + TILE - 1) / TILE,
        tiles_down = (given.rows + TILE - 1) / TILE;
    i64 tile = GROUP, left = tile % tiles_across * TILE,
        top = tile / tiles_across % tiles_down * TILE;
    i64 batch = tile / tiles_across / tiles_down;
    const GLOBAL T *a = ARRAY(T, A) + batch * given.a_batch + top * given.a_row;
    const GLOBAL T *b = ARRAY(T, B) + batch * given.b_batch + left * given.b_column;
    int x = THREAD % SIDE, y = THREAD / SIDE;
    T sums[4][4];
    UNROLLED for (int i = 0; i < 16; i++) sums[i / 4][i % 4] = OF(from_i64)(0);
    for (i64 done = 0; done < given.depth; done += PANEL) {
        BARRIER;
        fill_panel(of_a, a + done * given.a_column, given.a_row, given.a_column, given.rows - top,
                   given.depth - done);
        fill_panel(of_b, b + done * given.b_row, given.b_column, given.b_row, given.columns - left,
                   given.depth - done);
        BARRIER;
        UNROLLED for (int k = 0; k < PANEL; k++) UNROLLED for (int i = 0; i < 4; i++)
            UNROLLED for (int j = 0; j < 4; j++) sums[i][j] = OF(multiply_add)(
                of_a[k * TILE + y + i * SIDE], of_b[k * TILE + x + j * SIDE], sums[i][j]);
    }
    T alpha = OF(from_words)(given.alpha_low, given.alpha_high), one = OF(from_i64)(1);
    T beta = OF(from_words)(given.beta_low, given.beta_high);
    UNROLLED for (int i = 0; i < 16; i++) {
        i64 row = top + y + i / 4 * SIDE, column = left + x + i % 4 * SIDE;
        if (row >= given.rows || column >= given.columns) continue;
        GLOBAL T *to = ARRAY(T, C) + batch * given.c_batch + row * given.c_row + column;
        T product = OF(eq)(alpha, one) ? sums[i / 4][i % 4] : OF(mul)(alpha, sums[i / 4][i % 4]);
        *to = OF(eq)(beta, OF(from_i64)(0)) ? product : OF(multiply_add)(beta, *to, product);
    }
}
