%YAML 1.2
---
# A made-up wide-angle camera that looks at a plane from a slant, for the pictures in help.
camera_matrix: !!opencv-matrix
  rows: 3
  cols: 3
  dt: d
  data: [220.0, 0.0, 127.5, 0.0, 220.0, 103.5, 0.0, 0.0, 1.0]
distortion_coefficients: !!opencv-matrix
  rows: 1
  cols: 5
  dt: d
  data: [-0.3, 0.06, 0.0, 0.0, 0.0]
plane_homography: !!opencv-matrix
  rows: 3
  cols: 3
  dt: d
  data: [200.0, 0.0, 0.0, 0.0, 240.0, 0.0, 0.0, 0.6, 1.0]
