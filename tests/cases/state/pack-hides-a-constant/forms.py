import rules


def complaints(field, text):
    if rules.IS_STRICT and len(text) < rules.LENGTHS[field]:
        return ["too short"]
    return []
