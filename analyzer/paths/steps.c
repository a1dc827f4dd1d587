#include "analyzer/paths/steps.h"

#include "analyzer/model/each.h"

struct writer {
    struct namer *namer;
    GArray *steps;
    GArray *entered; /* the frames of the previous turn in the same function */
};

static const struct source_frame *outer_frame(const GArray *frames, guint depth) {
    return depth < frames->len
               ? &g_array_index(frames, struct source_frame, frames->len - 1 - depth)
               : NULL;
}

/* Adds the inlined calls that lead to a location, and returns the user's innermost frame there. */
static struct source_frame enter(struct writer *writer, uint64_t location) {
    GArray *frames = namer_frames(writer->namer, location, NULL);
    const struct source_frame *user = user_frame(frames);
    bool is_inside = writer->entered;
    for (guint depth = 0; user && !user->library && outer_frame(frames, depth) != user; depth++) {
        const struct source_frame *caller = outer_frame(frames, depth), *callee = caller - 1;
        const struct source_frame *before =
            is_inside ? outer_frame(writer->entered, depth + 1) : NULL;
        is_inside =
            before && before->function == callee->function && before[1].line == caller->line;
        if (!is_inside && !caller->library)
            g_array_append_vals(
                writer->steps,
                &(struct path_step){
                    {.kind = TURN_INLINED_CALL, .from = location}, *caller, callee->function, 0},
                1);
    }
    g_clear_pointer(&writer->entered, g_array_unref);
    writer->entered = frames;
    return user ? *user : (struct source_frame){.library = true};
}

static void describe_target(struct namer *namer, struct path_step *step) {
    g_autoptr(GArray) frames = namer_frames(namer, step->turn.to, NULL);
    if (is_call(step->turn.kind) && frames->len)
        step->callee = outer_frame(frames, 0)->function;
    EACH_ELEMENT (struct source_frame, frame, frames) {
        if (!is_call(step->turn.kind) && frame->function == step->at.function &&
            g_strcmp0(frame->file, step->at.file) == 0)
            step->to_line = frame->line;
    }
}

static void add_turn(struct writer *writer, const struct turn *turn) {
    struct path_step step = {*turn, enter(writer, turn->from), NULL, 0};
    const struct path_step *last =
        writer->steps->len ? &g_array_index(writer->steps, struct path_step, writer->steps->len - 1)
                           : NULL;
    /* The joins in an inlined library function are none of the user's concern. */
    bool is_library =
        step.at.library || (turn->kind == TURN_UNDECIDED &&
                            g_array_index(writer->entered, struct source_frame, 0).library);
    bool repeats = last && last->turn.kind == TURN_UNDECIDED && turn->kind == TURN_UNDECIDED &&
                   last->at.function == step.at.function;
    describe_target(writer->namer, &step);
    if (repeats && !is_library)
        g_array_set_size(writer->steps, writer->steps->len - 1);
    if (!is_library)
        g_array_append_val(writer->steps, step);
    if (is_call(turn->kind))
        g_clear_pointer(&writer->entered, g_array_unref);
}

GArray *steps_of(struct namer *namer, const GArray *turns, uint64_t destination) {
    struct writer writer = {namer, NEW_ARRAY(struct path_step), NULL};
    for (guint i = turns->len; i-- > 0;)
        add_turn(&writer, &g_array_index(turns, struct turn, i));
    enter(&writer, destination);
    g_array_unref(writer.entered);
    return writer.steps;
}

bool steps_read_alike(const struct path_step *a, const struct path_step *b) {
    return a->turn.kind == b->turn.kind && a->at.function == b->at.function &&
           a->at.line == b->at.line && a->callee == b->callee && a->to_line == b->to_line &&
           (a->at.line || a->turn.from == b->turn.from);
}
