"""Events' arguments, as Perfetto reads them."""

ARGUMENTS = (
    "select name, substr(key, 7) key, int_value, real_value, string_value"
    " from slice join args using (arg_set_id) where key glob 'debug.*' and category != 'metadata'"
)


def arguments_by_event(rows):
    """Takes the answer to ARGUMENTS."""
    events = {}
    for row in rows:
        values = (row[column] for column in ("int_value", "real_value", "string_value"))
        value = next(value for value in values if value is not None)
        events.setdefault(row["name"], {})[row["key"]] = value
    return events
