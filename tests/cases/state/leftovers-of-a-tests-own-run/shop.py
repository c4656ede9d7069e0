_errors = []
_known = {}


def validate(row):
    _errors.clear()
    for key in ("id", "name"):
        if key not in row:
            _errors.append(key)
    return list(_errors)


def add(rows, name):
    rows[len(rows)] = name


def newest(rows):
    return rows[max(rows)]


def slug(name):
    return "id-" + name.lower()


def register(name):
    return _known.setdefault(name, slug(name))


def export(root):
    (root / "out").mkdir(exist_ok=True)
    return root / "out"
