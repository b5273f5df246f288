//! The settings of a client.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, HeaderValue};

use super::{Attempt, ClientCore, Credentials, Hooks, Shared};
use crate::cause::Cause;
use crate::clock::{SystemClock, WallClock};
use crate::error::Error;
use crate::owner::Api;
use crate::retry::{Places, RetryPolicy};
use crate::transport::{BaseUrl, PlatformTransport, Transport, TransportSettings};

const DEFAULT_BASE_URL: &str = "https://api.shopeazy.co";
const SDK_USER_AGENT: &str = concat!("shopeazy-rust-unofficial/", env!("CARGO_PKG_VERSION"));

/// Either client. Use it as a bound, for a function of yours that takes both and hands them to a
/// journal or a [`ClientBuilder`]. Only the SDK's clients implement it.
pub trait ApiClient {
    #[doc(hidden)]
    const API: Api;

    #[doc(hidden)]
    fn from_core(core: ClientCore) -> Self;

    #[doc(hidden)]
    fn core(&self) -> &ClientCore;
}

/// Sets up a client. Start with `Client::builder`.
///
#[doc = example!()]
/// let shop = Client::builder("sez_pub_test")
///     .base_url(fake.url())
///     .timeout(Duration::from_secs(5))
///     .app_name("my-shop/1.2")
///     .build()?;
///
/// shop.orders().create(&input).await?;
/// assert!(fake.requests()[0].header("user-agent").unwrap().starts_with("my-shop/1.2 "));
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct ClientBuilder<Client> {
    credentials: Credentials,
    base_url: String,
    allow_http: bool,
    timeout: Duration,
    max_in_flight: usize,
    hooks: Hooks,
    default_retry: Option<RetryPolicy>,
    shows_server_messages: bool,
    /// The first default header that was refused, which `build` reports.
    mistake: Option<Cause>,
    http: TransportSettings,
    client: PhantomData<fn() -> Client>,
}

impl<Client: ApiClient> ClientBuilder<Client> {
    #[doc(hidden)]
    pub fn __new(credentials: Credentials) -> Self {
        Self {
            credentials,
            base_url: DEFAULT_BASE_URL.to_owned(),
            allow_http: false,
            timeout: Duration::from_secs(30),
            max_in_flight: 256,
            hooks: Hooks::default(),
            default_retry: None,
            shows_server_messages: false,
            mistake: None,
            http: TransportSettings {
                connect_timeout: None,
                max_idle_connections: None,
                app_name: None,
                proxy: None,
                root_certificates: Vec::new(),
                max_response_size: 16 * 1024 * 1024,
            },
            client: PhantomData,
        }
    }

    /// Where requests go. A path prefix is kept. Default: `https://api.shopeazy.co`.
    pub fn base_url(mut self, url: impl AsRef<str>) -> Self {
        self.base_url = url.as_ref().to_owned();
        self
    }

    /// Allows a plain `http` base URL, which sends the token unencrypted. Loopback needs no opt-in.
    pub fn allow_http(mut self, allow: bool) -> Self {
        self.allow_http = allow;
        self
    }

    /// The time for one attempt, from fetching the token to the end of the body. Default: 30 s.
    pub fn timeout(mut self, per_attempt: Duration) -> Self {
        self.timeout = per_attempt;
        self
    }

    /// The time to connect, TLS included. Default: 10 s.
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        self.http.connect_timeout = Some(timeout);
        self
    }

    /// The most requests in flight at once, for this client with its clones and tenants. Default:
    /// 256.
    ///
    /// Other calls wait, which is not doubt. They wait while their retry policy leaves time for a
    /// response, or without one, for as long as their timeout. Tenants and operations take turns, and
    /// one tenant among several gets at most eight places in nine.
    pub fn max_in_flight(mut self, requests: usize) -> Self {
        self.max_in_flight = requests;
        self
    }

    /// The most idle connections that are kept for later calls. Default: 128.
    pub fn max_idle_connections(mut self, connections: usize) -> Self {
        self.http.max_idle_connections = Some(connections);
        self
    }

    /// Sends every request through this `http` or `https` proxy. Without one, `HTTPS_PROXY`,
    /// `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` apply, except to a loopback base URL.
    pub fn proxy(mut self, url: impl AsRef<str>) -> Self {
        self.http.proxy = Some(url.as_ref().to_owned());
        self
    }

    /// Trusts the certificates in this PEM text, as well as the system's. May be called again.
    pub fn root_certificate(mut self, pem: impl AsRef<[u8]>) -> Self {
        self.http.root_certificates.push(pem.as_ref().to_vec());
        self
    }

    /// Puts your app's name, such as `my-shop/1.2`, first in `User-Agent`.
    pub fn app_name(mut self, name: impl Into<String>) -> Self {
        self.http.app_name = Some(name.into());
        self
    }

    /// The most bytes of a response's body that are read, after any gzip is inflated. Default: 16
    /// MiB.
    pub fn max_answer_size(mut self, bytes: usize) -> Self {
        self.http.max_response_size = bytes;
        self
    }

    /// Sends this header with every request, unless the call sets one of the same name. No saved
    /// call or journal stores it.
    ///
    /// A header that [`Call::header`](crate::Call::header) refuses fails [`build`](Self::build), as
    /// do `Content-Type` and `Content-Encoding`.
    pub fn default_header(mut self, name: impl AsRef<str>, value: impl AsRef<str>) -> Self {
        if let Err(mistake) = self.hooks.set_default_header(name.as_ref(), value.as_ref()) {
            self.mistake.get_or_insert(mistake);
        }
        self
    }

    /// Retries every call by this policy, unless the call has a [`retry`](crate::Call::retry) of
    /// its own. Without it, nothing retries by itself.
    ///
    /// It covers lists, resumed calls, and a journal's `once` and `latest`. It does not cover a
    /// checkout, which has its own policy, or the client that a checkout gives to its lookup.
    pub fn default_retry(mut self, policy: &RetryPolicy) -> Self {
        self.default_retry = Some(policy.clone());
        self
    }

    /// Calls `hook` before each request, inside the call's span, to add headers such as
    /// `traceparent`. May be called again, and the hooks then run in that order.
    ///
    /// The hook gets only the [default headers](Self::default_header), and may change them for this
    /// request. A header that cannot be a default is dropped, and a call's own header wins. It runs
    /// on the calling task, so it should not block.
    pub fn on_request(mut self, hook: impl Fn(&mut HeaderMap) + Send + Sync + 'static) -> Self {
        self.hooks.on_request.push(Arc::new(hook));
        self
    }

    /// Calls `hook` after each request, whether it succeeded or not. May be called again, and the
    /// hooks then run in that order.
    ///
    /// It is not called for a call that fails before its request starts, or whose future is
    /// dropped. It runs on the calling task, so it should not block.
    ///
    #[doc = example!()]
    /// let shop = Client::builder("sez_pub_test")
    ///     .base_url(fake.url())
    ///     .on_attempt(|attempt| println!("{} took {:?}", attempt.operation(), attempt.elapsed()))
    ///     .build()?;
    /// shop.orders().create(&input).await?;
    /// # Ok(()) }
    /// ```
    pub fn on_attempt(mut self, hook: impl Fn(&Attempt) + Send + Sync + 'static) -> Self {
        self.hooks.on_attempt.push(Arc::new(hook));
        self
    }

    /// Puts the server's [`message`](crate::Error::message) in an error's `Display` and `Debug`, as
    /// one line of at most 200 characters. The SDK's traces never have it. Default: `false`, since
    /// the message may quote what was sent.
    pub fn show_server_messages(mut self, show: bool) -> Self {
        self.shows_server_messages = show;
        self
    }

    /// Builds the client. Nothing is sent.
    ///
    /// # Errors
    ///
    /// [`Credentials`](crate::ErrorKind::Credentials) for a token that is empty or is not visible
    /// ASCII, and [`InvalidConfig`](crate::ErrorKind::InvalidConfig) for any other bad setting.
    /// On WebAssembly that includes those which `fetch` lacks: `connect_timeout`, `proxy`,
    /// `root_certificate` and `max_idle_connections`, and in a page, `app_name`.
    pub fn build(self) -> Result<Client, Error> {
        self.finish(Box::new(SystemClock), |settings, base_url| {
            Ok(Box::new(PlatformTransport::new(settings, base_url)?))
        })
    }

    /// Builds a client of a simulated world.
    #[doc(hidden)]
    pub fn __build_in(
        self,
        transport: impl Transport + 'static,
        clock: impl WallClock + 'static,
    ) -> Result<Client, Error> {
        self.finish(Box::new(clock), |_, _| Ok(Box::new(transport)))
    }

    fn finish(
        self,
        clock: Box<dyn WallClock>,
        transport: impl MakeTransport,
    ) -> Result<Client, Error> {
        self.shared(clock, transport)
            .and_then(|shared| ClientCore::new(shared.into(), self.credentials))
            .map(Client::from_core)
            .map_err(|cause| Error::outside_call("building the client", cause))
    }

    fn shared(
        &self,
        clock: Box<dyn WallClock>,
        transport: impl MakeTransport,
    ) -> Result<Shared, Cause> {
        if let Some(mistake) = &self.mistake {
            return Err(mistake.clone());
        }
        let base_url = BaseUrl::parse(&self.base_url, self.allow_http)?;
        let user_agent = match &self.http.app_name {
            None => HeaderValue::from_static(SDK_USER_AGENT),
            Some(app) => {
                HeaderValue::try_from(format!("{app} {SDK_USER_AGENT}")).map_err(|_| {
                    Cause::invalid_config("the app name has a control or non-ASCII character")
                })?
            }
        };
        if self.max_in_flight == 0 {
            return Err(Cause::invalid_config("`max_in_flight` must be at least 1"));
        }
        let transport = transport(&self.http, &base_url)?;
        Ok(Shared {
            api: Client::API,
            base_url,
            user_agent,
            timeout: self.timeout,
            hooks: self.hooks.clone(),
            default_retry: self.default_retry.clone(),
            shows_server_messages: self.shows_server_messages,
            places: Places::new(self.max_in_flight),
            transport,
            clock,
        })
    }
}

trait MakeTransport: FnOnce(&TransportSettings, &BaseUrl) -> Result<Box<dyn Transport>, Cause> {}

impl<F: FnOnce(&TransportSettings, &BaseUrl) -> Result<Box<dyn Transport>, Cause>> MakeTransport
    for F
{
}

impl<Client> fmt::Debug for ClientBuilder<Client> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
