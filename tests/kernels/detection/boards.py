"""Renders a plane, such as a chessboard, through a known camera. OpenCV does the projection."""

import functools

import cv2
import numpy as np

SIZE = (320, 240)
MATRIX = np.array([[300.0, 0, 163], [0, 302, 117], [0, 0, 1]])
DISTORTION = np.array([-0.25, 0.08, 0.001, -0.002, 0])
SQUARE = 10
"""In millimetres."""
_FINE = 3


@functools.cache
def _rays():
    y, x = (np.indices((SIZE[1] * _FINE, SIZE[0] * _FINE), np.float32) + 0.5) / _FINE - 0.5
    rays = cv2.undistortPoints(np.dstack([x, y]).reshape(-1, 1, 2), MATRIX, DISTORTION)
    return rays.reshape(*x.shape, 2)


def view(tilt=(0, 0), turn=0, distance=130, aside=(0, 0)):
    """The rotation and the shift of a board of 9×6 corners, which turns about its middle."""
    rotation = cv2.Rodrigues(np.radians([*tilt, 0.0]))[0]
    rotation = rotation @ cv2.Rodrigues(np.radians([0.0, 0, turn]))[0]
    return rotation, np.array([*aside, distance]) - rotation @ np.array([4, 2.5, 0]) * SQUARE


def chessboard(x, y):
    """The brightness at a place in millimetres: the squares, a white margin and a grey desk."""
    u, v = x / SQUARE, y / SQUARE
    beyond = np.maximum(abs(u - 4) - 5, abs(v - 2.5) - 3.5)
    across, down = (np.clip(20 * np.sin(np.pi * t), -1, 1) for t in (u, v))  # against aliasing
    return np.select([beyond > 0.4, beyond > 0], [90, 210], 125 - 85 * across * down)


def photographed(pose, scene=chessboard, blur=0.7, noise=2):
    rotation, shift = pose
    to_plane = np.linalg.inv(np.c_[rotation[:, :2], shift])
    x, y = cv2.split(cv2.perspectiveTransform(_rays(), to_plane))
    fine = cv2.GaussianBlur(scene(x, y).astype(np.float32), (0, 0), blur * _FINE)
    image = cv2.resize(fine, SIZE, interpolation=cv2.INTER_AREA)
    return (
        (image + np.random.default_rng(0).normal(0.5, noise, image.shape)).clip(0, 255).astype("u1")
    )


def seen(pose, places):
    """The pixels of places on the plane."""
    points = np.c_[places, np.zeros(len(places))]
    return cv2.projectPoints(points, cv2.Rodrigues(pose[0])[0], pose[1], MATRIX, DISTORTION)[0][
        :, 0
    ]


CORNERS = np.mgrid[:9, :6].T.reshape(-1, 2) * SQUARE
