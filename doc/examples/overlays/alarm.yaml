types: {file: energy.h}
nodes: [simulation, monitor]
stones:
  energies: {source: energy, node: simulation}
  jumps:
    filter: |
      static double last;
      double jump = input.total - last;
      last = input.total;
      return jump > 5;
    node: monitor
  alarm: {handler: on_alarm, input: energy, node: simulation}
links:
  - energies -> jumps -> alarm
