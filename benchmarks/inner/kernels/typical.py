"""Typical inner loops, written the plain way. Each kernel takes about one step for each pixel."""

from typing import Annotated

import pixloom as px

Gray = Annotated[px.Image[px.u8], px.Channels(1)]
Small = Annotated[int, px.Range(1, 100)]
Length = Annotated[int, px.Range(2, 1024)]


@px.loop
def column_sums(src: Gray) -> px.Scalar[px.s32]:
    sums = px.zeros(src.width, px.u16)
    for y in range(src.height):
        for x in range(src.width):
            sums[x] += src[y, x]
    return sums[src[0, 0]]


@px.loop
def min_plus(src: Gray, step: Small = 8, jump: Small = 32, count: Length = 64) -> px.Scalar[px.s32]:
    old, new = px.zeros(count + 2, px.u16), px.zeros(count + 2, px.u16)
    lowest: px.u16 = 0
    for y in range(src.height):
        for first in range(0, src.width - count + 1, count):
            least = 0xFFFF
            for d in range(count):
                best = min(old[d + 1], old[d] + step, old[d + 2] + step, lowest + jump)
                new[d + 1] = src[y, first + d] + best - lowest
                least = min(least, new[d + 1])
            old, new, lowest = new, old, least
    return lowest


@px.loop
def differences(src: Gray) -> px.Scalar[px.s64]:
    total = 0
    for y in range(1, src.height):
        for x in range(src.width):
            total += abs(src[y, x] - src[y - 1, x])
    return total


@px.loop
def short_dot_products(src: Gray, count: Length = 24) -> px.Scalar[px.s64]:
    best = 0
    for y in range(1, src.height):
        for first in range(0, src.width - count + 1, count):
            total = 0
            for i in range(count):
                total += src[y, first + i] * src[0, i]
            best = max(best, total)
    return best


@px.loop
def branches(src: Gray, level: Small = 99) -> px.Image[px.u8]:
    dst = px.empty_like(src)
    for y in range(1, src.height):
        for x in range(src.width):
            if src[y, x] > level and src[y - 1, x] <= src[y, x]:
                dst[y, x] = 255
            else:
                dst[y, x] = src[y, x] // 2
    dst[0] = 0
    return dst


@px.loop
def count_above(src: Gray, level: Small = 99) -> px.Scalar[px.s64]:
    count = 0
    for y in range(src.height):
        for x in range(src.width):
            if src[y, x] > level:
                count += 1
    return count


@px.loop
def conditional_update(src: Gray) -> px.Scalar[px.s32]:
    best, rows = px.zeros(src.width, px.u8), px.zeros(src.width, px.u16)
    for y in range(src.height):
        for x in range(src.width):
            if src[y, x] ^ (y & 255) > best[x]:
                best[x], rows[x] = src[y, x], y
            best[x] -= 1
    return rows[src[0, 0]]


@px.loop
def place_of_minimum(src: Gray) -> px.Scalar[px.s64]:
    total = 0
    for y in range(src.height):
        best, place = 256, 0
        for x in range(src.width):
            if src[y, x] < best:
                best, place = src[y, x], x
        total += place
    return total


@px.loop
def hamming(src: Gray) -> px.Scalar[px.s64]:
    words, total = px.empty((src.width, 4), px.u64), 0
    for x in range(src.width):
        for i in range(4):
            words[x, i] = px.cast(src[i, x], px.u64) * 0x9E3779B97F4A7C15
    for y in range(src.height // 4):
        best = 999
        for x in range(src.width):
            best = min(best, sum([px.popcount(words[y, i] ^ ~words[x, i]) for i in range(4)]))
        total += best
    return total


@px.loop
def butterflies(src: Gray, half: Length = 64) -> px.Scalar[px.f32]:
    real, imaginary = px.zeros(2 * half, px.f32), px.zeros(2 * half, px.f32)
    cosines, sines = px.empty(half, px.f32), px.empty(half, px.f32)
    for i in range(half):
        real[i], cosines[i], sines[i] = src[0, i], px.cos(i / half), px.sin(i / half)
    for _ in range(src.height * src.width // half):
        for i in range(half):
            a = real[i + half] * cosines[i] - imaginary[i + half] * sines[i]
            b = real[i + half] * sines[i] + imaginary[i + half] * cosines[i]
            real[i + half], imaginary[i + half] = (
                (real[i] - a) * 0.7071,
                (imaginary[i] - b) * 0.7071,
            )
            real[i], imaginary[i] = (real[i] + a) * 0.7071, (imaginary[i] + b) * 0.7071
    return real[src[0, 0] % half]


@px.loop
def runs(src: Gray, level: Small = 99) -> px.Scalar[px.s64]:
    count = 0
    for y in range(src.height):
        x = 0
        while x < src.width:
            while x < src.width and src[y, x] <= level:
                x += 1
            while x < src.width and src[y, x] > level:
                x += 1
            count += x
    return count


@px.loop
def running_model(src: Gray, rate: float = 0.05) -> px.Image[px.u8]:
    means, spreads = px.zeros(src.width, px.f32), px.zeros(src.width, px.f32)
    dst = px.empty_like(src)
    for y in range(src.height):
        for x in range(src.width):
            error = src[y, x] - means[x]
            if error * error < 6 * spreads[x]:
                means[x] += rate * error
                dst[y, x] = 0
            else:
                dst[y, x] = abs(error)
            spreads[x] += rate * (error * error - spreads[x])
    return dst
