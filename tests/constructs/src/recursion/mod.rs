//! Types that hold themselves.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::generated::models::*;
    use crate::support::*;

    #[test]
    fn a_struct_holds_itself() {
        let category: Category = kept(json!({"parent": {"children": [{}]}}));
        assert_eq!(
            category,
            Category::new().parent(Category::new().children(vec![Category::new()]))
        );
    }

    #[test]
    fn a_union_holds_itself_to_any_depth() {
        let json = (0..50).fold(json!("tea"), |inner, _| json!({"not": [inner]}));
        let filter =
            (0..50).fold(Filter::from("tea"), |inner, _| FilterNot::new(vec![inner]).into());
        assert_eq!(kept::<Filter>(json), filter);
    }
}
