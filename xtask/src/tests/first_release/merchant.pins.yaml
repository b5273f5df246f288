# The released names, which the generator keeps whatever the spec calls them. Types follow the spec.
# `cargo xtask pin` rewrites this file and keeps `fixes`. See docs/internals/official-spec.md.
fixes: []
operations:
  GET /v1/stores/{storeId}/products/{productId}:
    name: get_product
  PATCH /v1/stores/{storeId}/products/{productId}:
    name: update_product
    keyed: true
models:
  Product:
    response: get_product
  ProductUpdate:
    body: update_product
