//! The builder's settings.

use serde_json::json;
use storefront_client::{Client, ClientBuilder, ErrorKind};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::*;

#[tokio::test]
async fn a_base_urls_prefix_is_kept() {
    let rig = Rig::start().await;
    for prefix in ["/gateway/v2", "/gateway/v2/"] {
        let _ = shop_at(&(rig.fake.url() + prefix)).orders().create(&input()).await;
    }
    let paths: Vec<_> = rig.fake.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(paths, ["/gateway/v2/v1/store/orders"; 2]);
}

#[test]
fn a_bad_setting_is_named_and_not_quoted() {
    let builder = || Client::builder(STORE_KEY).base_url("http://127.0.0.1");
    let cases: [(ClientBuilder, &str); 8] = [
        (builder().base_url("SECRET"), "base URL is not valid"),
        (builder().base_url("ftp://shop.invalid"), "must start with https://"),
        (builder().base_url("https://me:SECRET@shop.invalid"), "user name or password"),
        (builder().base_url("https://shop.invalid/?SECRET"), "query or fragment"),
        (builder().base_url("http://shop.invalid"), "allow_http"),
        (builder().proxy("SECRET"), "proxy"),
        (builder().app_name("app\r\nSECRET: 1"), "app name"),
        (
            builder().root_certificate("SECRET"),
            if cfg!(any(feature = "rustls", feature = "native-tls")) { "PEM" } else { "feature" },
        ),
    ];
    for (builder, cause) in cases {
        let error = builder.build().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidConfig);
        assert!(error.to_string().contains(cause), "{error}");
        assert!(!format!("{error} {error:?}").contains("SECRET"));
    }
}

#[test]
fn plain_http_needs_an_opt_in_except_to_loopback() {
    let builds = |url: &str, allow| {
        Client::builder(STORE_KEY).base_url(url).allow_http(allow).build().is_ok()
    };
    assert!(builds("http://localhost:1", false) && builds("http://[::1]", false));
    assert!(!builds("http://localhost.invalid", false) && builds("http://localhost.invalid", true));
    for host in ["127.0.0.1", "127.9.8.7.", "0x7f.1", "2130706433", "[0:0:0:0:0:0:0:1]"] {
        assert!(builds(&format!("http://{host}"), false), "{host}");
    }
    for host in ["127.0.0.1.invalid", "127.0.0.1..", "127.0.0.1.2", "128.0.0.1", "[::2]"] {
        assert!(!builds(&format!("http://{host}"), false), "{host}");
    }
}

#[test]
fn https_is_the_default_and_needs_a_tls_feature() {
    assert_eq!(
        Client::new(STORE_KEY).is_ok(),
        cfg!(any(feature = "rustls", feature = "native-tls"))
    );
}

#[tokio::test]
async fn a_proxy_that_is_asked_for_gets_the_request() {
    let (rig, proxy) = (Rig::start().await, MockServer::start().await);
    let order = json!({"id": "from the proxy", "accessToken": "t"});
    Mock::given(any())
        .respond_with(ResponseTemplate::new(201).set_body_json(order))
        .mount(&proxy)
        .await;
    let shop =
        Client::builder(STORE_KEY).base_url(rig.fake.url()).proxy(proxy.uri()).build().unwrap();
    assert_eq!(shop.orders().create(&input()).await.unwrap().id, "from the proxy");
    assert_eq!(rig.orders(), 0);
}

#[tokio::test]
async fn clones_and_tenants_reuse_one_connection() {
    let rig = Rig::start().await;
    for tenant in 0..20 {
        update(&rig.api.clone().with_credentials(format!("token-{tenant}")).unwrap())
            .await
            .unwrap();
        // A connection returns to the pool on a task of its own.
        tokio::task::yield_now().await;
    }
    assert_eq!((rig.wire.requests(), rig.wire.connections()), (20, 1));
}
