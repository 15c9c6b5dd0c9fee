# The peak of each burst of readings. A burst ends with a tick's worth of silence.
queues: [reading, tick]
output: level
multiqueue: |
  static int before;
  if (EVcount_tick() == 0)
      return 1;
  EVdiscard_tick(0);
  if (before > 0 && before == EVcount_reading()) {
      level peak = {"any", EVdata_reading(0).time, -INFINITY};
      for (; EVcount_reading() > 0; EVdiscard_reading(0))
          peak.value = max(peak.value, EVdata_reading(0).value);
      EVsubmit(0, peak);
  }
  before = EVcount_reading();
