/* The first lines of a table, as each delimiter would cut them. */
#include "io/delimited/table.h"

void extend_series(series *self, int64_t value)
{
    const int64_t step = self->length > 0 ? value - self->last : 1;

    self->first = self->length++ > 0 ? self->first : value;
    self->last = value;
    if (value < 0 || step == 0 || (self->length > 2 && (step < 0) != (self->step < 0)))
        self->step = INT64_MAX;
    else if (imaxabs(step) >= imaxabs(self->step))
        self->step = step;
}

/* In the first field, a word such as NA may be a label. Before a blank, a comma is a delimiter. */
profile profile_of(slice line, int64_t number, char delimiter)
{
    profile found = {number, excerpt_of(line), .is_marked = kind_of_line(line) == LINE_MARKED,
                     .has_spaced_comma = memmem(line.first, (size_t)length_of(line), ", ", 2)};
    fields rest = {.rest = line, .delimiter = delimiter};
    slice field;

    for (int64_t column = 0; next_field(&rest, &field); column += rest.copies) {
        const field_kind kind = kind_of_field(field);
        const bool is_text = kind == FIELD_EMPTY || kind == FIELD_NAME ||
                             (kind == FIELD_FAULTY && column == 0 && is_letter(*field.first));

        found.margin += found.margin == column && kind == FIELD_EMPTY;
        found.leading += found.leading == column && is_text;
        if (kind == FIELD_EMPTY)
            continue;
        if (column >= found.leading) {
            found.is_row = kind == FIELD_NUMBER && (found.is_row || found.values.length == 0) &&
                           !(is_blank(delimiter) && field.end[-1] == ',');
            extend_series(&found.values, count_in(field));
        }
        found.width = column + rest.copies;
        found.numbers += kind == FIELD_NUMBER ? rest.copies : 0;
        found.integers += count_in((slice){field.first + (*field.first == '-'), field.end}) >= 0;
        found.names += kind == FIELD_NAME;
        found.starts_quoted |= column == 0 && rest.is_quoted;
        found.is_quoted = rest.is_quoted && (kind == FIELD_NAME || !contains(field, ','));
        found.has_unquoted_number |= kind == FIELD_NUMBER && !rest.is_quoted;
    }
    found.has_label = found.leading > found.margin;
    found.is_quoted &= !found.has_unquoted_number;
    return found;
}

/* The first lines with content, of which a few long ones are enough. If comments follow the last,
 * the one that is most like a row ends the sample. */
void take_sample(table *self)
{
    int64_t at = 1;
    slice line;

    for (int64_t weight = 0; weight < SAMPLE_LINES && next_record(self, &line);) {
        const bool is_content = kind_of_line(line) == LINE_CONTENT;
        int64_t numbers = 1;

        for (int k = 0; k < LAYOUTS; k++) {
            const profile found = profile_of(line, self->plain.text.number, DELIMITERS[k]);
            profile *slot = &self->layouts[k].sample[at];

            if (is_content || (found.is_row && found.numbers >= slot->numbers &&
                               self->options->labels != STRIA_CHOICE_NO))
                *slot = found;
            numbers = greatest(numbers, found.numbers);
        }
        weight += is_content ? least(numbers, SAMPLE_LINES / 3) : 0;
        at += is_content;
    }
}
