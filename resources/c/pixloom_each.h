/* Runs an inner graph once for each row of a table, and joins its results in the rows' order.
 *
 * A band is a run of rows. A worker has a context and a scratch area for the inner graph, and a
 * copy of each result to append to. When all bands are done, their pieces are joined in order.
 *
 * An inner graph that has callbacks runs as one band, so that they are called in the rows' order on
 * the caller's thread. It can stop at a callback, and go on from there. */
#ifndef PIXLOOM_EACH_H
#define PIXLOOM_EACH_H

#include "pixloom_bind.h"
#include "pixloom_frame.h"

#define PX_BANDS_PER_WORKER 16 /* rows differ in cost, so each worker takes several bands */
#define PX_ROW_NUMBER (-1)

/* The phase's own failures. Those of the inner graph follow. */
enum { PX_EACH_FULL = 1, PX_EACH_NO_SCRATCH };

/* Where a column of a result comes from: an inner tensor, or PX_ROW_NUMBER. */
typedef struct {
    int tensor;
    size_t from, to, bytes;
    size_t item_bytes; /* of a list's items, if it holds one */
} px_each_cell;

/* A table gets a row for each row of the inner tensor `source`. A sequence has no cells, and gets
 * the arrays of `source`. */
typedef struct {
    int source;
    const px_each_cell *cells;
    int cell_count;
    size_t record_bytes;
    const px_each_cell *last_list; /* the last of its cells that holds a list, if any does */
} px_each_result;

/* The inner graph's first tensor is the table of one row. */
typedef struct {
    const px_model *model;
    int code, constants; /* where its own start among the outer graph's */
    void (*bind)(const px_graph *outer, px_graph *inner);
    void (*take_row)(px_graph *inner, const unsigned char *row);
    px_each_result row; /* the table of one row */
    const px_each_result *results;
    int result_count;
} px_each;

/* A table or a sequence, and the words that it has room for. */
typedef struct {
    int64_t *words;
    int64_t length;
} px_vector;

/* How far a result is filled: its rows or arrays, and the words of a sequence. */
typedef struct {
    int64_t count, used;
} px_mark;

typedef struct {
    int failure, worker;
    double values[PX_FAULT_VALUES];
    px_mark marks[]; /* for each result, before the band and after it */
} px_each_band;

typedef struct {
    const px_each *each;
    const px_graph *outer;
    const int64_t *table;
    int64_t row_words, scratch_bytes; /* of the table of one row, and of one inner graph */
    const px_vector *results;
    unsigned char *memory;
    int bands;
} px_each_call;

static inline void px_bind_rows(px_buffer *buffer, px_rows rows)
{
    buffer->data = rows.data;
    buffer->stride = rows.stride;
}

/* ---- Memory: the bands, each worker's inner graph, and each worker's results ---- */

static inline int64_t px_each_band_bytes(const px_each *each)
{
    return (int64_t)PX_ALIGNED(sizeof(px_each_band) + 2 * (size_t)each->result_count * sizeof(px_mark));
}

static inline int64_t px_each_graph_bytes(const px_each *each, int64_t row_words, int64_t scratch_bytes)
{
    return (int64_t)PX_ALIGNED(each->model->context_bytes) + PX_ALIGNED(8 * row_words) + PX_ALIGNED(scratch_bytes);
}

static inline bool px_each_has_bands(const px_each *each, int workers)
{
    return workers > 1 && !each->model->callback_count;
}

/* A lone band appends straight to the results, and so needs no copy of them. */
static inline int64_t px_each_bytes(const px_each *each, int workers, int64_t row_words,
                                    int64_t scratch_bytes, int64_t result_words)
{
    const int64_t copies = px_each_has_bands(each, workers) ? 8 * result_words + 64 * each->result_count : 0;
    const int64_t bands = PX_BANDS_PER_WORKER * px_each_band_bytes(each);
    return workers * (bands + px_each_graph_bytes(each, row_words, scratch_bytes) + copies);
}

static inline px_each_band *px_each_band_at(const px_each_call *call, int band)
{
    return (px_each_band *)(void *)(call->memory + band * px_each_band_bytes(call->each));
}

static inline unsigned char *px_each_graph_at(const px_each_call *call, int worker)
{
    unsigned char *const first = (unsigned char *)px_each_band_at(call, PX_BANDS_PER_WORKER * call->outer->workers);
    return first + worker * px_each_graph_bytes(call->each, call->row_words, call->scratch_bytes);
}

static inline px_vector px_each_result_at(const px_each_call *call, int result, int worker)
{
    px_vector vector = call->results[result];
    if (call->bands == 1) return vector;
    const int workers = call->outer->workers;
    unsigned char *at = px_each_graph_at(call, workers);
    for (int i = 0; i < result; i++) at += workers * PX_ALIGNED(8 * call->results[i].length);
    vector.words = (int64_t *)(void *)(at + worker * PX_ALIGNED(8 * vector.length));
    return vector;
}

/* ---- Appending. Each function gives whether there was room. ---- */

static inline void px_copy_bytes(void *restrict to, const void *restrict from, int64_t bytes)
{
    for (int64_t i = 0; i < bytes; i++) ((unsigned char *)to)[i] = ((const unsigned char *)from)[i];
}

static inline unsigned char *px_record_at(const void *table, int64_t row, size_t record_bytes)
{
    return (unsigned char *)(uintptr_t)table + 8 + row * (int64_t)record_bytes;
}

static inline px_mark px_mark_of(const px_each_result *result, px_vector vector)
{
    const px_mark mark = {vector.words[0], result->cells ? 0 : vector.words[1]};
    return mark;
}

static inline void px_clear_result(const px_each_result *result, px_vector vector)
{
    vector.words[0] = 0;
    if (!result->cells) vector.words[1] = 0;
}

/* A list's cell: the position of its first item behind the table's count, and its length. */
static inline int32_t *px_list_cell(const px_each_result *result, px_vector table, int64_t row, const px_each_cell *cell)
{
    return (int32_t *)(void *)(px_record_at(table.words, row, result->record_bytes) + cell->to);
}

/* The bytes behind the count that no list takes. Lists fill a table from its far end. */
static inline int64_t px_free_bytes(const px_each_result *result, px_vector table)
{
    const px_each_cell *const cell = result->last_list;
    if (!cell || !table.words[0]) return 8 * (table.length - 1);
    return px_list_cell(result, table, table.words[0] - 1, cell)[0] * (int64_t)cell->item_bytes;
}

static inline bool px_has_room(const px_each_result *result, px_vector table, int64_t rows)
{
    return (table.words[0] + rows) * (int64_t)result->record_bytes <= px_free_bytes(result, table);
}

/* Counts the row that was written after the last one, and copies its lists from the table `from`. */
static inline bool px_keep_row(const px_each_result *result, px_vector to, const void *from)
{
    int64_t end = px_free_bytes(result, to);
    const int64_t row = to.words[0];
    for (const px_each_cell *cell = result->cells; result->last_list && cell <= result->last_list; cell++) {
        const int64_t size = (int64_t)cell->item_bytes;
        if (!size) continue;
        int32_t *const list = px_list_cell(result, to, row, cell);
        const int64_t start = end / size - list[1];
        if ((end = start * size) < (row + 1) * (int64_t)result->record_bytes) return false;
        px_copy_bytes(px_record_at(to.words, start, cell->item_bytes), px_record_at(from, list[0], cell->item_bytes),
                      list[1] * size);
        list[0] = (int32_t)start;
    }
    to.words[0]++;
    return true;
}

static inline bool px_append_record(const px_each_result *result, px_vector to, const int64_t *from, int64_t row)
{
    const size_t size = result->record_bytes;
    if (!px_has_room(result, to, 1)) return false;
    px_copy_bytes(px_record_at(to.words, to.words[0], size), px_record_at(from, row, size), (int64_t)size);
    return px_keep_row(result, to, from);
}

/* The part of another result of the same type that lies between two marks. */
static inline bool px_append_part(const px_each_result *result, px_vector to, const int64_t *from,
                                  px_mark first, px_mark end)
{
    if (result->cells) {
        for (int64_t row = first.count; row < end.count; row++)
            if (!px_append_record(result, to, from, row)) return false;
        return true;
    }
    const int64_t words = end.used - first.used;
    if (2 + to.words[1] + words > to.length) return false;
    px_copy_bytes(to.words + 2 + to.words[1], from + 2 + first.used, 8 * words);
    to.words[0] += end.count - first.count;
    to.words[1] += words;
    return true;
}

static inline bool px_append_arrays(const px_each_result *result, px_vector to, const px_graph *inner)
{
    const px_tensor_info *const tensor = &inner->model->tensors[result->source];
    const px_buffer *const buffer = px_buffer_of(inner, result->source);
    if (tensor->item) {
        const px_vector whole = {buffer->data, 0};
        const px_mark start = {0, 0};
        return px_append_part(result, to, whole.words, start, px_mark_of(result, whole));
    }
    const int64_t bytes = px_row_count(tensor, buffer) * px_row_bytes(tensor, buffer);
    const int64_t words = 2 + (bytes + 7) / 8;
    if (2 + to.words[1] + words > to.length) return false;
    int64_t *const array = to.words + 2 + to.words[1];
    array[words - 1] = 0;
    px_copy_bytes(array, buffer->shape, sizeof buffer->shape);
    px_copy_bytes(array + 2, buffer->data, bytes);
    to.words[0]++;
    to.words[1] += words;
    return true;
}

static inline bool px_append_rows(const px_each_result *result, px_vector to, const px_graph *inner, int32_t number)
{
    const int64_t *const source = px_buffer_of(inner, result->source)->data;
    for (int64_t row = 0; row < source[0]; row++) {
        if (!px_has_room(result, to, 1)) return false;
        unsigned char *const record = px_record_at(to.words, to.words[0], result->record_bytes);
        for (const px_each_cell *cell = result->cells; cell < result->cells + result->cell_count; cell++) {
            const unsigned char *from = (const unsigned char *)&number;
            if (cell->tensor != PX_ROW_NUMBER) from = px_buffer_of(inner, cell->tensor)->data;
            if (cell->tensor == result->source)
                from = px_record_at(from, row, inner->model->tensors[cell->tensor].record_bytes);
            px_copy_bytes(record + cell->to, from + cell->from, (int64_t)cell->bytes);
        }
        if (!px_keep_row(result, to, source)) return false;
    }
    return true;
}

/* ---- Running ---- */

/* The rows of a lone band have all the workers, if their scratch areas together suffice for that. */
static inline int px_each_begin_row(const px_each_call *call, px_graph *inner)
{
    const px_vector own = {px_buffer_of(inner, 0)->data, call->row_words};
    unsigned char *const scratch = (unsigned char *)own.words + PX_ALIGNED(8 * call->row_words);
    own.words[0] = 0;
    if (!px_append_record(&call->each->row, own, call->table, inner->row)) return PX_EACH_NO_SCRATCH;
    call->each->take_row(inner, px_record_at(own.words, 0, 0));
    inner->phase = 0;
    inner->workers = call->bands == 1 && call->outer->phase_pool ? call->outer->workers : 1;
    for (;; inner->workers = 1) {
        const int failure = inner->model->measure(inner);
        if (failure) return PX_EACH_NO_SCRATCH + failure;
        if (px_lay_out(inner, scratch) <= inner->workers * call->scratch_bytes) return 0;
        if (inner->workers == 1) return PX_EACH_NO_SCRATCH;
    }
}

static inline int px_each_run_row(const px_each_call *call, px_graph *inner)
{
    int failure = inner->root->resuming ? 0 : px_each_begin_row(call, inner);
    if (failure) return failure;
    const px_pool *const pool = inner->workers > 1 ? call->outer->phase_pool : NULL;
    while (inner->phase < inner->model->phase_count && !(failure = px_graph_run_phase(inner, inner->phase, pool)))
        inner->phase++;
    if (*px_stop_flag(inner)) return PX_ERROR_CANCELLED;
    return failure ? PX_EACH_NO_SCRATCH + failure : 0;
}

static inline void px_each_begin_band(const px_each_call *call, int number, int worker)
{
    const px_each *const each = call->each;
    px_each_band *const band = px_each_band_at(call, number);
    unsigned char *const memory = px_each_graph_at(call, worker);
    for (size_t i = 0; i < each->model->context_bytes; i++) memory[i] = 0;
    px_graph *const inner = (px_graph *)(void *)memory;
    inner->model = each->model;
    inner->root = px_root(call->outer);
    inner->row = call->table[0] * number / call->bands;
    inner->code = each->code ? call->outer->code + each->code : call->outer->code; /* it may be null */
    inner->constants = each->constants ? call->outer->constants + each->constants : call->outer->constants;
    each->bind(call->outer, inner);
    px_buffer_of(inner, 0)->data = memory + PX_ALIGNED(each->model->context_bytes);

    band->worker = worker;
    for (int i = 0; i < each->result_count; i++)
        band->marks[2 * i] = px_mark_of(&each->results[i], px_each_result_at(call, i, worker));
}

static inline int px_each_run_band(const void *argument, int number, int worker)
{
    const px_each_call *const call = argument;
    const px_each *const each = call->each;
    px_each_band *const band = px_each_band_at(call, number);
    px_graph *const inner = (px_graph *)(void *)px_each_graph_at(call, worker);
    if (!px_root(call->outer)->resuming) px_each_begin_band(call, number, worker);
    for (const int64_t end = call->table[0] * (number + 1) / call->bands; inner->row < end; inner->row++) {
        const int64_t row = inner->row;
        int failure = px_each_run_row(call, inner);
        for (int i = 0; i < each->result_count && !failure; i++) {
            const px_each_result *const result = &each->results[i];
            const px_vector to = px_each_result_at(call, i, worker);
            if (!(result->cells ? px_append_rows(result, to, inner, (int32_t)row) : px_append_arrays(result, to, inner)))
                failure = PX_EACH_FULL;
        }
        if (!failure) continue;
        band->values[0] = px_as_double(row);
        px_copy_bytes(band->values + 1, inner->fault.values, (PX_FAULT_VALUES - 1) * sizeof(double));
        return band->failure = failure;
    }
    for (int i = 0; i < each->result_count; i++)
        band->marks[2 * i + 1] = px_mark_of(&each->results[i], px_each_result_at(call, i, worker));
    return 0;
}

/* Gives 0, or the failure of the first row that has one. The row's number becomes the first of the
 * fault's values. `memory` has px_each_bytes. */
static inline int px_run_each(const px_each *each, const px_graph *outer, const void *table, int64_t row_words,
                              int64_t scratch_bytes, const px_vector *results, unsigned char *memory)
{
    const px_pool *const pool = px_each_has_bands(each, outer->workers) ? outer->phase_pool : NULL;
    const int64_t rows = *(const int64_t *)table, most = pool ? PX_BANDS_PER_WORKER * outer->workers : 1;
    const int bands = (int)(rows < most ? rows : most);
    const px_each_call call = {each, outer, table, row_words, scratch_bytes, results, memory, bands};
    for (int i = 0; i < each->result_count && !px_root(outer)->resuming; i++) {
        px_clear_result(&each->results[i], results[i]);
        for (int worker = 0; bands > 1 && worker < outer->workers; worker++)
            px_clear_result(&each->results[i], px_each_result_at(&call, i, worker));
    }
    for (int i = 0; i < bands; i++) px_each_band_at(&call, i)->failure = 0;
    if (bands > 1) pool->run(pool->self, px_each_run_band, &call, bands);
    else px_run_serially(px_each_run_band, &call, bands);
    for (int i = 0; i < bands; i++) {
        const px_each_band *const band = px_each_band_at(&call, i);
        if (band->failure) {
            /* The phase is serial, so nothing else uses the outer graph now. */
            px_copy_bytes(((px_graph *)(uintptr_t)outer)->fault.values, band->values, sizeof band->values);
            return band->failure;
        }
        for (int r = 0; r < each->result_count && bands > 1; r++) {
            const int64_t *const from = px_each_result_at(&call, r, band->worker).words;
            if (!px_append_part(&each->results[r], results[r], from, band->marks[2 * r], band->marks[2 * r + 1]))
                return PX_EACH_FULL;
        }
    }
    return 0;
}

#endif
