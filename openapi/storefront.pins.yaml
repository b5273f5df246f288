# The released names, which the generator keeps whatever the spec calls them. Types follow the spec.
# `cargo xtask pin` rewrites this file and keeps `fixes`. See docs/internals/official-spec.md.
fixes: []
operations:
  POST /v1/store/orders:
    name: orders.create
    keyed: true
  POST /v1/store/orders/{id}/pay:
    name: orders.pay
    keyed: true
models:
  NewOrder:
    body: orders.create
  Order:
    response: orders.create
  OrderLine:
    field: NewOrder.lines
  Customer:
    field: NewOrder.customer
  PayOrder:
    body: orders.pay
  Payment:
    response: orders.pay
