types: |
  struct frame { long step; int rows, columns; double T[rows][columns]; };
stones:
  north: {subscribe: north, output: frame}
  south: {subscribe: south, output: frame}
  both:  {publish: both, settings: budget=1GiB}
links:
  - north, south -> both
