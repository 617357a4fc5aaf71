/* A libFuzzer target: any text is a model or a mistake with a caret, and one system can be
 * evaluated. */
#include <stria/model.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void evaluate(stria_context *context, const stria_model *model)
{
    const size_t n = (size_t)stria_model_count(model, STRIA_SYMBOL_STATE);
    double *y = calloc(n * (n + 3), sizeof *y);

    if (y && stria_model_evaluate(context, model, 1, y, NULL, y + n, y + 3 * n, y + 2 * n))
        abort();
    free(y);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static stria_context *context;
    char *text = strndup(size ? (const char *)data : "", size);
    stria_model *model = NULL;

    context = context ? context : stria_create();
    if (stria_model_parse(context, text, &model) && text && !strchr(stria_message(context), '^'))
        abort();
    if (model && !stria_model_features(model))
        evaluate(context, model);
    stria_model_destroy(model);
    free(text);
    return 0;
}
