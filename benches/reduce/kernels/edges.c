/* A streaming image pipeline: grey scale, median, Sobel, histogram equalisation and run lengths. */
int printf(const char *, ...);

#define WIDTH 24
#define HEIGHT 16
#define LEVELS 64

typedef unsigned char pixel_t;

struct rgb {
  unsigned red : 5;
  unsigned green : 6;
  unsigned blue : 5;
};

struct window {
  pixel_t lines[2][WIDTH];
  pixel_t cells[3][3];
};

struct run {
  pixel_t level;
  unsigned short length;
};

enum border { BORDER_ZERO, BORDER_COPY };

static const signed char horizontal[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
static const signed char vertical[3][3] = {{1, 2, 1}, {0, 0, 0}, {-1, -2, -1}};

void to_grey(struct rgb in[HEIGHT][WIDTH], pixel_t out[HEIGHT][WIDTH]) {
grey_rows:
  for (int y = 0; y < HEIGHT; y++) {
  grey_columns:
    for (int x = 0; x < WIDTH; x++) {
#pragma HLS loop_flatten
#pragma HLS pipeline II = 1
      out[y][x] = (in[y][x].red * 616 + in[y][x].green * 600 + in[y][x].blue * 232) >> 8;
    }
  }
}

static void advance(struct window *window, int x, pixel_t next) {
#pragma HLS inline
  for (int row = 0; row < 3; row++) {
#pragma HLS unroll
    window->cells[row][0] = window->cells[row][1];
    window->cells[row][1] = window->cells[row][2];
  }
  window->cells[0][2] = window->lines[0][x];
  window->cells[1][2] = window->lines[0][x] = window->lines[1][x];
  window->cells[2][2] = window->lines[1][x] = next;
}

static pixel_t median(const struct window *window) {
  pixel_t sorted[9];
#pragma HLS array_partition variable = sorted complete
  for (int i = 0; i < 9; i++)
    sorted[i] = window->cells[i / 3][i % 3];
network:
  for (int stage = 0; stage < 9; stage++) {
#pragma HLS unroll
    for (int i = stage & 1; i < 8; i += 2) {
      pixel_t low = sorted[i] < sorted[i + 1] ? sorted[i] : sorted[i + 1];
      sorted[i + 1] ^= sorted[i] ^ low;
      sorted[i] = low;
    }
  }
  return sorted[4];
}

static int convolve(const struct window *window, const signed char weights[3][3]) {
  int sum = 0;
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 3; column++) {
#pragma HLS expression_balance
      sum += window->cells[row][column] * weights[row][column];
    }
  return sum < 0 ? -sum : sum;
}

void filter(pixel_t in[HEIGHT][WIDTH], pixel_t out[HEIGHT][WIDTH], int sobel, enum border border) {
  struct window window = {{{0}}, {{0}}};
#pragma HLS array_reshape variable = window.lines complete dim = 1
filter_rows:
  for (int y = 0; y < HEIGHT; y++) {
  filter_columns:
    for (int x = 0; x < WIDTH; x++) {
#pragma HLS pipeline II = 1 rewind
      advance(&window, x, in[y][x]);
      if (y < 2 || x < 2) {
        out[y][x] = border == BORDER_COPY ? in[y][x] : 0;
      } else if (sobel) {
        int strength = convolve(&window, horizontal) + convolve(&window, vertical);
        out[y][x] = strength > 255 ? 255 : strength;
      } else {
        out[y][x] = median(&window);
      }
    }
  }
}

void equalise(pixel_t image[HEIGHT][WIDTH]) {
  unsigned short counts[LEVELS] = {0};
#pragma HLS bind_storage variable = counts type = ram_2p
count_levels:
  for (int i = 0; i < WIDTH * HEIGHT; i++) {
#pragma HLS dependence variable = counts inter false
    counts[image[i / WIDTH][i % WIDTH] / (256 / LEVELS)]++;
  }
  for (int level = 1; level < LEVELS; level++)
    counts[level] += counts[level - 1];
  unsigned spread = WIDTH * HEIGHT - counts[0];
  if (spread == 0)
    return;
remap:
  for (int i = 0; i < WIDTH * HEIGHT; i++) {
#pragma HLS pipeline
    pixel_t *pixel = &image[i / WIDTH][i % WIDTH];
    *pixel = (counts[*pixel / (256 / LEVELS)] - counts[0]) * 255u / spread;
  }
}

int encode(pixel_t image[HEIGHT][WIDTH], struct run runs[WIDTH * HEIGHT]) {
  int used = 0, i = 0;
  do {
#pragma HLS loop_tripcount min = 1 max = 384
    pixel_t level = image[i / WIDTH][i % WIDTH] >> 6;
    if (used > 0 && runs[used - 1].level == level) {
      runs[used - 1].length++;
    } else {
      runs[used].level = level;
      runs[used++].length = 1;
    }
  } while (++i < WIDTH * HEIGHT);
  return used;
}

int find_edges(struct rgb frame[HEIGHT][WIDTH], struct run runs[WIDTH * HEIGHT]) {
#pragma HLS interface mode = m_axi port = frame depth = 384
#pragma HLS dataflow
  pixel_t grey[HEIGHT][WIDTH], smooth[HEIGHT][WIDTH], edges[HEIGHT][WIDTH];
  to_grey(frame, grey);
  filter(grey, smooth, 0, BORDER_COPY);
  filter(smooth, edges, 1, BORDER_ZERO);
  equalise(edges);
  return encode(edges, runs);
}

int main(void) {
  static struct rgb frame[HEIGHT][WIDTH];
  static struct run runs[WIDTH * HEIGHT];
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++) {
      int inside = (x - 12) * (x - 12) + (y - 8) * (y - 8) < 30;
      frame[y][x].red = inside ? 28 : x;
      frame[y][x].green = (x * y) & 15;
      frame[y][x].blue = inside ? y : 31 - y;
    }
  int used = find_edges(frame, runs);
  unsigned digest = 0;
  for (int i = 0; i < used; i++)
    digest = digest * 33 + runs[i].level * 512u + runs[i].length;
  printf("%d runs, digest %u\n", used, digest);
  return 0;
}
