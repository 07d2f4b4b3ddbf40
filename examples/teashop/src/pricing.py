FREE_SHIPPING_FROM = 50
SHIPPING = 4.90


def total(lines, coupon=None):
    amount = sum(line.price * line.quantity for line in lines)
    if coupon:
        amount -= amount * coupon.percent / 100
    if amount < FREE_SHIPPING_FROM:
        amount += SHIPPING
    return round(amount, 2)
