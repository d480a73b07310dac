"""One column under several spellings, as when files or rows come from different hands."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence

from caseport.mapping.select import plain
from caseport.source import Row


def merge_spellings(
    columns: Sequence[str], rows: Sequence[Row], preferred: Container[str]
) -> list[str]:
    """Rename columns in the rows, and return those that are left. Two in one row stay two."""
    spellings = defaultdict(list)
    for column in columns:
        spellings[plain(column)].append(column)
    rivals = {name: key for key, names in spellings.items() if len(names) > 1 for name in names}
    if not rivals:
        return list(columns)
    apart: set[str] = set()
    for row in rows:
        counts = Counter(rivals[name] for name in row.values if name in rivals)
        apart.update(key for key, count in counts.items() if count > 1)
    kept = {key: max(names, key=preferred.__contains__) for key, names in spellings.items()}
    renamed = {name: kept[key] for name, key in rivals.items() if key not in apart}
    for row in rows:
        row.values = {renamed.get(name, name): value for name, value in row.values.items()}
    return [*dict.fromkeys(renamed.get(column, column) for column in columns)]
