PX_ROW_FUNCTION layers_loops(px_rows in1, px_rows out, int32_t size1 PX_MAY_BE_UNUSED,
    uint32_t size2 PX_MAY_BE_UNUSED, uint32_t size3 PX_MAY_BE_UNUSED,
    uint32_t size4 PX_MAY_BE_UNUSED, int32_t size5 PX_MAY_BE_UNUSED,
    int32_t size6 PX_MAY_BE_UNUSED, int32_t size7 PX_MAY_BE_UNUSED,
    int32_t size8 PX_MAY_BE_UNUSED, int32_t size9 PX_MAY_BE_UNUSED,
    int32_t size10 PX_MAY_BE_UNUSED, int band, int bands, const volatile int *stop)
{
    if (band == 0) {
        px_fill_runs(out.data, 1, 0, (ptrdiff_t)size1, 1, (ptrdiff_t)size2, 0x0u);
        px_fill_runs(out.data, 1, (ptrdiff_t)size3, (ptrdiff_t)size4, 1, (ptrdiff_t)size2, 0x0u);
        px_fill_runs(out.data, 1, 0, 3, (ptrdiff_t)size5, (ptrdiff_t)size1, 0x0u);
        px_fill_runs(out.data, 1, (ptrdiff_t)size6, (ptrdiff_t)size7, (ptrdiff_t)size5, (ptrdiff_t)size1, 0x0u);
    }
    PX_BAND_STEPS(step, (ptrdiff_t)size10, band, bands, stop) {
        const ptrdiff_t n1 PX_MAY_BE_UNUSED = step;
#if PX_VECTOR
        PX_STEPS(x, 0, PX_ROUNDED_DOWN((ptrdiff_t)size9, V32), V32) {
            uint8_t *const t1 = (uint8_t *)out.data + (n1 * (ptrdiff_t)size1 + (ptrdiff_t)size8);
            uint8_t *const t2 = (uint8_t *)px_row(in1, n1);
            const vs32 v1 = (vs32)v_load_widened_u32_u8(&t2[x]);
            const vs16 v2 = v_pack_exact(s16, v1, v1);
            const vu8 v3 = v_pack_exact(u8, v2, v2);
            v_store_part(&t1[x], 4, (vu8)v_in_order_twice(v3));
        }
#endif
        PX_STEPS(x, PX_IN_VECTORS((ptrdiff_t)size9), (ptrdiff_t)size9, 1) {
            uint8_t *const t1 = (uint8_t *)out.data + (n1 * (ptrdiff_t)size1 + (ptrdiff_t)size8);
            uint8_t *const t2 = (uint8_t *)px_row(in1, n1);
            t1[x] = (uint8_t)t2[x];
        }
    }
}

/* Banded phase: layers. */
static int layers_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const layers_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows image_rows = args->image_rows;
    const px_rows layers_dst_rows = args->layers_dst_rows;
    const int32_t fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const uint32_t fixed2_value PX_MAY_BE_UNUSED = args->fixed2_value;
    const uint32_t fixed3_value PX_MAY_BE_UNUSED = args->fixed3_value;
    const uint32_t fixed4_value PX_MAY_BE_UNUSED = args->fixed4_value;
    const int32_t fixed5_value PX_MAY_BE_UNUSED = args->fixed5_value;
    const int32_t fixed6_value PX_MAY_BE_UNUSED = args->fixed6_value;
    const int32_t fixed7_value PX_MAY_BE_UNUSED = args->fixed7_value;
    const int32_t fixed8_value PX_MAY_BE_UNUSED = args->fixed8_value;
    const int32_t fixed9_value PX_MAY_BE_UNUSED = args->fixed9_value;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    layers_loops(image_rows, layers_dst_rows, fixed_value, fixed2_value, fixed3_value,
        fixed4_value, fixed5_value, fixed6_value, fixed7_value, fixed8_value, fixed9_value,
        image_height_value, band, bands, stop);
    return *stop != 0;
}

PX_ROW_FUNCTION layers2_loops(px_rows in1, px_rows table2, px_rows out,
    int32_t size1 PX_MAY_BE_UNUSED, int32_t size2 PX_MAY_BE_UNUSED,
    int32_t size3 PX_MAY_BE_UNUSED, int32_t size4 PX_MAY_BE_UNUSED, int band, int bands,
    const volatile int *stop)
{
    {
        enum { tall = PX_FITS_A_VECTOR(16) ? 8 : 6 };
        PX_BAND_STEPS(step, (ptrdiff_t)size3, band, bands, stop) {
            const ptrdiff_t n1 PX_MAY_BE_UNUSED = step;
            PX_COUNT_TO(tile, PX_TILES(tall, (ptrdiff_t)size4)) {
                const ptrdiff_t first PX_MAY_BE_UNUSED = PX_TILE_START(tile, tall, (ptrdiff_t)size4);
#if PX_VECTOR
                {
                    enum { wide = PX_TILE_WIDTH(PX_ROUNDED_UP(16, V32), V32) };
                    PX_STEPS(left, 0, PX_ROUNDED_UP(16, V32), wide * V32) {
                        vf32 totals[tall][wide];
                        PX_TILE(i, tall, j, wide) {
                            const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, V32, PX_ROUNDED_UP(16, V32));
                            const ptrdiff_t t PX_MAY_BE_UNUSED = first + i * ((ptrdiff_t)size4 >= tall);
                            totals[i][j] = v_splat(vf32, 0.0f);
                        }
                        PX_COUNT_TO(k1, 3) {
                            PX_COUNT_TO(k2, 9) {
                                PX_TILE(i, tall, j, wide) {
                                    const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, V32, PX_ROUNDED_UP(16, V32));
                                    const ptrdiff_t t PX_MAY_BE_UNUSED = first + i * ((ptrdiff_t)size4 >= tall);
                                    uint8_t *const t1 = (uint8_t *)in1.data + (k2 + n1 * (ptrdiff_t)size2 + k1 * (ptrdiff_t)size2 + t * 3);
                                    float *const t2 = (float *)table2.data + (k2 * 16 + k1 * 144);
                                    const vf32 v1 = v_splat(vf32, (float)t1[0]);
                                    const vf32 v2 = v_fma_f32(v1, v_load(vf32, &t2[x]), totals[i][j]);
                                    totals[i][j] = v2;
                                }
                            }
                        }
                        PX_TILE(i, tall, j, wide) {
                            const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, V32, PX_ROUNDED_UP(16, V32));
                            const ptrdiff_t t PX_MAY_BE_UNUSED = first + i * ((ptrdiff_t)size4 >= tall);
                            float *const t1 = (float *)out.data + (n1 * (ptrdiff_t)size1 + t * 16);
                            v_store(vf32, &t1[x], v_max_f32(totals[i][j], v_splat(vf32, 0.0f)));
                        }
                    }
                }
#else
                {
                    enum { wide = PX_TILE_WIDTH(16, 1) };
                    PX_STEPS(left, 0, 16, wide) {
                        float totals[tall][wide];
                        PX_TILE(i, tall, j, wide) {
                            const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, 1, 16);
                            const ptrdiff_t t PX_MAY_BE_UNUSED = first + i * ((ptrdiff_t)size4 >= tall);
                            totals[i][j] = 0.0f;
                        }
                        PX_COUNT_TO(k1, 3) {
                            PX_COUNT_TO(k2, 9) {
                                PX_TILE(i, tall, j, wide) {
                                    const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, 1, 16);
                                    const ptrdiff_t t PX_MAY_BE_UNUSED = first + i * ((ptrdiff_t)size4 >= tall);
                                    uint8_t *const t1 = (uint8_t *)in1.data + (k2 + n1 * (ptrdiff_t)size2 + k1 * (ptrdiff_t)size2 + t * 3);
                                    float *const t2 = (float *)table2.data + (k2 * 16 + k1 * 144);
                                    totals[i][j] = px_fma_f32((float)t1[0], t2[x], totals[i][j]);
                                }
                            }
                        }
                        float kept[tall][wide];
                        PX_TILE(i, tall, j, wide) {
                            kept[i][j] = totals[i][j];
                        }
                        PX_TILE_IN_TURN(i, tall, j, wide) {
                            const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, 1, 16);
                            const ptrdiff_t t PX_MAY_BE_UNUSED = first + i * ((ptrdiff_t)size4 >= tall);
                            float *const t1 = (float *)out.data + (n1 * (ptrdiff_t)size1 + t * 16);
                            t1[x] = PX_MAX(kept[i][j], 0.0f);
                        }
                    }
                }
#endif
            }
        }
    }
}

/* Banded phase: layers. */
static int layers2_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const layers2_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows layers_dst_rows = args->layers_dst_rows;
    const px_rows layers_rows = args->layers_rows;
    const px_rows layers_dst2_rows = args->layers_dst2_rows;
    const int32_t fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const int32_t fixed2_value PX_MAY_BE_UNUSED = args->fixed2_value;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    layers2_loops(layers_dst_rows, layers_rows, layers_dst2_rows, fixed_value, fixed2_value,
        image_height_value, image_width_value, band, bands, stop);
    return *stop != 0;
}

PX_ROW_FUNCTION layers3_loops(px_rows in1, px_rows out, int32_t size1 PX_MAY_BE_UNUSED,
    int32_t size2 PX_MAY_BE_UNUSED, int32_t size3 PX_MAY_BE_UNUSED, int band, int bands,
    const volatile int *stop)
{
    {
        enum { tall = 1 };
        PX_BAND_STEPS(step, 1, band, bands, stop) {
#if PX_VECTOR
            {
                enum { wide = PX_TILE_WIDTH(PX_ROUNDED_UP(16, V32), V32) };
                PX_STEPS(left, 0, PX_ROUNDED_UP(16, V32), wide * V32) {
                    vf32 totals[tall][wide];
                    PX_TILE(i, tall, j, wide) {
                        const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, V32, PX_ROUNDED_UP(16, V32));
                        totals[i][j] = v_splat(vf32, (float)-PX_INFINITY);
                    }
                    PX_COUNT_TO(k1, (ptrdiff_t)size2) {
                        PX_COUNT_TO(k2, (ptrdiff_t)size3) {
                            PX_TILE(i, tall, j, wide) {
                                const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, V32, PX_ROUNDED_UP(16, V32));
                                float *const t1 = (float *)in1.data + (k1 * (ptrdiff_t)size1 + k2 * 16);
                                const vf32 v1 = v_max_f32(totals[i][j], v_load(vf32, &t1[x]));
                                totals[i][j] = v1;
                            }
                        }
                    }
                    PX_TILE(i, tall, j, wide) {
                        const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, V32, PX_ROUNDED_UP(16, V32));
                        float *const t1 = (float *)out.data;
                        v_store(vf32, &t1[x], totals[i][j]);
                    }
                }
            }
#else
            {
                enum { wide = PX_TILE_WIDTH(16, 1) };
                PX_STEPS(left, 0, 16, wide) {
                    float totals[tall][wide];
                    PX_TILE(i, tall, j, wide) {
                        const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, 1, 16);
                        totals[i][j] = (float)-PX_INFINITY;
                    }
                    PX_COUNT_TO(k1, (ptrdiff_t)size2) {
                        PX_COUNT_TO(k2, (ptrdiff_t)size3) {
                            PX_TILE(i, tall, j, wide) {
                                const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, 1, 16);
                                float *const t1 = (float *)in1.data + (k1 * (ptrdiff_t)size1 + k2 * 16);
                                const float t2 = t1[x];
                                totals[i][j] = PX_MAX(totals[i][j], t2);
                            }
                        }
                    }
                    float kept[tall][wide];
                    PX_TILE(i, tall, j, wide) {
                        kept[i][j] = totals[i][j];
                    }
                    PX_TILE_IN_TURN(i, tall, j, wide) {
                        const ptrdiff_t x PX_MAY_BE_UNUSED = PX_TILE_X(left, j, wide, 1, 16);
                        float *const t1 = (float *)out.data;
                        t1[x] = kept[i][j];
                    }
                }
            }
#endif
        }
    }
}

/* Serial phase: layers. */
static int layers3_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const layers3_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows layers_dst_rows = args->layers_dst_rows;
    const px_rows dst_rows = args->dst_rows;
    const int32_t fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    layers3_loops(layers_dst_rows, dst_rows, fixed_value, image_height_value,
        image_width_value, band, bands, stop);
    return *stop != 0;
}
