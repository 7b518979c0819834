def to_cents(amount):
    return round(amount * 100)


def label(cents):
    return cents
