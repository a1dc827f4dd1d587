#include "analyzer/commands/side.h"

#include "analyzer/findings/analyse.h"

bool side_analyse(struct side *side, const struct input_options *options, char **inputs,
                  double least_share) {
    if (!(side->profile = command_load_inputs(options, inputs)))
        return false;
    side->report = analyse(side->profile, (struct options){.least_share = least_share});
    side->digest = digest_of_report(side->report);
    return true;
}

bool side_load(struct side *side, const struct input_options *options, const char *input) {
    struct input_options alone = *options;
    alone.path = NULL;
    g_autoptr(GError) error = NULL;
    if (!is_saved_report(input))
        side_analyse(side, &alone, (char *[]){(char *)input, NULL}, 0);
    else if (!(side->digest = digest_load(input, &error)))
        complain("%s", error->message);
    /* Without names, a finding that is still there would read as one fixed and one new. */
    if (side->digest && side->digest->unnamed && side->digest->briefs->len)
        return !complain(
            "the program of %s was gone or rebuilt, so its findings have no names. Before a "
            "rebuild, keep them with 'linesman pack' or 'linesman report --format json'",
            input);
    return side->digest;
}

void side_clear(struct side *side) {
    g_clear_pointer(&side->digest, digest_free);
    g_clear_pointer(&side->report, report_free);
    g_clear_pointer(&side->profile, profile_free);
}
