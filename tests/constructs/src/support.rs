//! A server that records one request, and JSON that must survive a type.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shopeazy_core::__private::ApiClient;
use shopeazy_core::{Call, ClientBuilder, Error, Response};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

pub const KEY: &str = "a-test-key";

/// Makes a call of a server that gives `answer`. Returns the outcome, and what the server got.
pub async fn exchange<Client: ApiClient, T: 'static>(
    answer: ResponseTemplate,
    call: impl FnOnce(Client) -> Call<T>,
) -> (Result<Response<T>, Error>, Vec<Request>) {
    let server = MockServer::start().await;
    Mock::given(any()).respond_with(answer).mount(&server).await;
    let client = ClientBuilder::__new("token".into()).base_url(server.uri()).build().unwrap();
    (call(client).await, server.received_requests().await.unwrap())
}

/// The one request that a call makes.
pub async fn sent<Client: ApiClient, T: 'static>(call: impl FnOnce(Client) -> Call<T>) -> Request {
    let (_, requests) = exchange(ResponseTemplate::new(204), call).await;
    let [request] = requests.try_into().unwrap();
    request
}

pub fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers.get(name).map(|value| value.to_str().unwrap())
}

pub fn written(model: impl Serialize) -> Value {
    serde_json::to_value(model).unwrap()
}

/// Decodes `json`, and checks that it is written back unchanged.
#[track_caller]
pub fn kept<T: Serialize + DeserializeOwned>(json: Value) -> T {
    let model = serde_json::from_str(&json.to_string()).unwrap();
    assert_eq!(written(&model), json);
    model
}
