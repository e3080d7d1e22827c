/* A fixed-point radio receiver: mixer, FIR decimator, CORDIC, gain control and slicer, with its testbench. */
int printf(const char *, ...);

#define TAPS 16
#define BLOCK 64
#define DECIMATION 4
#define ROTATIONS 12

typedef short sample_t;
typedef int phase_t;
typedef long long acc_t;

typedef struct {
  sample_t re;
  sample_t im;
} complex_t;

typedef struct {
  complex_t delay[TAPS];
  unsigned short oscillator;
  unsigned short step;
  int gain;
  phase_t last_phase;
} receiver_t;

static const sample_t taps[TAPS] = {-84, -219, -374, 0, 1582, 4321, 7054, 8191,
                                    8191, 7054, 4321, 1582, 0, -374, -219, -84};
static const sample_t quarter_sine[17] = {0,     3212,  6393,  9512,  12539, 15446, 18204, 20787, 23170,
                                          25329, 27245, 28898, 30273, 31356, 32137, 32609, 32767};
static const phase_t angles[ROTATIONS] = {8192, 4836, 2555, 1297, 651, 326, 163, 81, 41, 20, 10, 5};

static sample_t saturate(acc_t value) {
#pragma HLS inline
  if (value > 32767)
    return 32767;
  if (value < -32768)
    return -32768;
  return (sample_t)value;
}

static sample_t sine(unsigned short phase) {
#pragma HLS inline
  unsigned quadrant = phase >> 14;
  unsigned index = (phase >> 10) & 15;
  sample_t magnitude = quarter_sine[quadrant & 1 ? 16 - index : index];
  return quadrant & 2 ? -magnitude : magnitude;
}

void mix(receiver_t *state, const sample_t in[BLOCK], complex_t out[BLOCK]) {
mix_samples:
  for (int n = 0; n < BLOCK; n++) {
#pragma HLS pipeline II = 1
    out[n].re = saturate((acc_t)in[n] * sine(state->oscillator + 16384) >> 15);
    out[n].im = saturate(-(acc_t)in[n] * sine(state->oscillator) >> 15);
    state->oscillator += state->step;
  }
}

void decimate(receiver_t *state, const complex_t in[BLOCK], complex_t out[BLOCK / DECIMATION]) {
#pragma HLS array_partition variable = taps complete
filter_samples:
  for (int n = 0; n < BLOCK; n++) {
  shift_line:
    for (int k = TAPS - 1; k > 0; k--) {
#pragma HLS unroll
      state->delay[k] = state->delay[k - 1];
    }
    state->delay[0] = in[n];
    if (n % DECIMATION != DECIMATION - 1)
      continue;
    acc_t re = 0, im = 0;
  accumulate:
    for (int k = 0; k < TAPS; k++) {
#pragma HLS unroll factor = 4
      re += (acc_t)state->delay[k].re * taps[k];
      im += (acc_t)state->delay[k].im * taps[k];
    }
    out[n / DECIMATION].re = saturate(re >> 15);
    out[n / DECIMATION].im = saturate(im >> 15);
  }
}

void to_polar(const complex_t *point, int *magnitude, phase_t *phase) {
#pragma HLS pipeline
  int x = point->re, y = point->im;
  phase_t angle = 0;
  if (x < 0) {
    angle = y < 0 ? -32768 : 32768;
    x = -x;
    y = -y;
  }
rotate:
  for (int i = 0; i < ROTATIONS; i++) {
    int dx = y >> i, dy = x >> i;
    if (y > 0) {
      x += dx;
      y -= dy;
      angle += angles[i];
    } else {
      x -= dx;
      y += dy;
      angle -= angles[i];
    }
  }
  *magnitude = (int)((acc_t)x * 19898 >> 15);
  *phase = angle;
}

void control_gain(receiver_t *state, int magnitude) {
  int error = 12000 - magnitude * state->gain / 256;
  state->gain += error / (magnitude / 16 + 64);
  if (state->gain < 16)
    state->gain = 16;
  else if (state->gain > 4096)
    state->gain = 4096;
}

static unsigned slice(phase_t turn) {
  switch (((unsigned)(turn + 8192) >> 14) & 3) {
  case 0:
    return 0;
  case 1:
    return 1;
  case 2:
    return 3;
  default:
    return 2;
  }
}

unsigned receive(receiver_t *state, const sample_t in[BLOCK]) {
#pragma HLS interface mode = ap_fifo port = in
#pragma HLS dataflow
  complex_t mixed[BLOCK], narrow[BLOCK / DECIMATION];
  unsigned symbols = 0;
  mix(state, in, mixed);
  decimate(state, mixed, narrow);
demodulate:
  for (int n = 0; n < BLOCK / DECIMATION; n++) {
#pragma HLS pipeline II = 2
    int magnitude;
    phase_t phase;
    to_polar(&narrow[n], &magnitude, &phase);
    control_gain(state, magnitude);
    symbols = symbols << 2 | slice(phase - state->last_phase);
    state->last_phase = phase;
  }
  return symbols;
}

int main(void) {
  static receiver_t state = {.step = 9000, .gain = 256};
  sample_t block[BLOCK];
  unsigned noise = 1;
  unsigned short carrier = 0;
  for (int frame = 0; frame < 6; frame++) {
    for (int n = 0; n < BLOCK; n++) {
      noise = noise * 1664525u + 1013904223u;
      carrier += 9000 + (n % 8 == 0 ? noise >> 30 << 14 : 0);
      block[n] = saturate(sine(carrier) / 2 + (int)(noise >> 24) - 128);
    }
    unsigned symbols = receive(&state, block);
    printf("%08x %d\n", symbols, state.gain);
  }
  return 0;
}
