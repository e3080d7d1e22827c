/* A small audio mixer: oscillators with envelopes, an echo, a limiter and a level meter. */
int printf(const char *, ...);

#define VOICES 4
#define ECHO_LENGTH 96
#define FRAMES 512

typedef short sample_t;

enum shape { SAW, SQUARE, TRIANGLE, NOISE };
enum stage { ATTACK, DECAY, SUSTAIN };

struct envelope {
  enum stage stage;
  int level, attack, decay, sustain;
};

struct voice {
  enum shape shape;
  unsigned phase, step;
  struct envelope envelope;
};

struct mixer {
  struct voice voices[VOICES];
  sample_t echo[ECHO_LENGTH];
  unsigned position, seed;
  int feedback, gain;
};

static int next_level(struct envelope *envelope) {
  switch (envelope->stage) {
  case ATTACK:
    envelope->level += envelope->attack;
    if (envelope->level >= 4096)
      envelope->stage = DECAY;
    break;
  case DECAY:
    envelope->level -= envelope->decay;
    if (envelope->level <= envelope->sustain)
      envelope->stage = SUSTAIN;
    break;
  case SUSTAIN:
    break;
  }
  return envelope->level;
}

static int next_wave(struct voice *voice, unsigned *seed) {
  int ramp = (int)((voice->phase += voice->step) >> 16) - 32768;
  switch (voice->shape) {
  case SAW:
    return ramp;
  case SQUARE:
    return ramp < 0 ? -24000 : 24000;
  case TRIANGLE:
    return (ramp < 0 ? -ramp : ramp) * 2 - 32768;
  default:
    *seed = *seed * 1664525u + 1013904223u;
    return (int)(*seed >> 16) - 32768;
  }
}

static sample_t limit(long long value) {
  if (value > 32767)
    return 32767;
  if (value < -32768)
    return -32768;
  return (sample_t)value;
}

void render(struct mixer *mixer, sample_t *out, int frames) {
  for (int frame = 0; frame < frames; frame++) {
    long long sum = 0;
    for (int i = 0; i < VOICES; i++) {
      struct voice *voice = &mixer->voices[i];
      sum += (long long)next_wave(voice, &mixer->seed) * next_level(&voice->envelope) >> 12;
    }
    sample_t *tap = &mixer->echo[mixer->position++ % ECHO_LENGTH];
    sum += *tap * mixer->feedback / 256;
    out[frame] = *tap = limit(sum * mixer->gain >> 8);
  }
}

int peak(const sample_t *samples, int count) {
  int highest = 0;
  while (count--) {
    int magnitude = samples[count] < 0 ? -samples[count] : samples[count];
    if (magnitude > highest)
      highest = magnitude;
  }
  return highest;
}

int main(void) {
  static struct mixer mixer = {.seed = 1, .feedback = 100, .gain = 40};
  sample_t block[FRAMES];
  for (int i = 0; i < VOICES; i++)
    mixer.voices[i] = (struct voice){(enum shape)i, 0, 39370534u * (i + 1), {ATTACK, 0, 16, 2, 1500}};
  for (int second = 0; second < 4; second++) {
    render(&mixer, block, FRAMES);
    printf("peak %d\n", peak(block, FRAMES));
  }
  return 0;
}
