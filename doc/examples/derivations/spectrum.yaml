types: struct spectrum { int count; long bins[count]; };
derivations:
  joules:
    from: energy
    snippet: |
      for (long i = 0; i < input.count; i++)
          output.data[i] = input.data[i] * 1.602e-19;
  spectrum:
    from: energy
    output: spectrum
    snippet: |
      output.count = 4;
      histogram(output.bins, input.data, 0, 8);
