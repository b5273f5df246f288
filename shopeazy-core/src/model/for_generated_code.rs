//! What generated code names of the models, by way of `__private`.
