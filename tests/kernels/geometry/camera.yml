%YAML:1.0
---
# For the small images of the tests that run every kernel. It states no size, so any will do.
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 60., 0., 18., 0., 61., 11., 0., 0., 1. ]
distortion_coefficients: [ -0.2, 0.05, 0.001, -0.002, 0.01 ]
plane_homography: [ [ 70., 3., 5. ], [ -2., 72., 8. ], [ 0.05, 0.1, 1. ] ]
