//! The methods that both clients have.

/// Writes those methods into a crate's own `Client`, so that its rustdoc shows them as its own.
///
/// `$credential` is what the API's users call their credential, and `$variable` holds it in the
/// environment. The doc comments before `new`, `resume` and `write` are added to those methods'
/// own.
#[doc(hidden)]
#[macro_export]
macro_rules! __client_methods {
    (
        api: $api:ident,
        credential: $credential:ident from $variable:literal,
        $(#[$new:meta])* new,
        $(#[$resume:meta])* resume,
        $(#[$write:meta])* write,
    ) => {
        impl Client {
            /// A client of `https://api.shopeazy.co`. Nothing is sent until a call is awaited.
            ///
            $(#[$new])*
            ///
            /// # Errors
            ///
            /// As for [`ClientBuilder::build`](shopeazy_core::ClientBuilder::build).
            pub fn new($credential: impl Into<$crate::Credentials>) -> Result<Self, $crate::Error> {
                Self::builder($credential).build()
            }

            /// Starts a client with other settings, such as a base URL or timeout.
            pub fn builder($credential: impl Into<$crate::Credentials>) -> ClientBuilder {
                ClientBuilder::__new($credential.into())
            }

            #[doc = concat!("A client whose credential is in the environment variable `", $variable, "`.")]
            /// `SHOPEAZY_BASE_URL`, if it is set, gives the base URL.
            ///
            /// # Errors
            ///
            /// As for [`new`](Self::new). The message names a variable that is missing or
            /// malformed.
            pub fn from_env() -> Result<Self, $crate::Error> {
                Self::builder_from_env()?.build()
            }

            /// Starts a client as [`from_env`](Self::from_env) does, with other settings to follow.
            ///
            /// # Errors
            ///
            /// If a variable is missing or malformed.
            pub fn builder_from_env() -> Result<ClientBuilder, $crate::Error> {
                ClientBuilder::__from_env($variable)
            }

            /// A client for another tenant, with the same settings and the same connections.
            /// Neither client ever sends the other's credentials.
            ///
            /// # Errors
            ///
            /// [`Credentials`](shopeazy_core::ErrorKind::Credentials) if they are malformed.
            pub fn with_credentials(
                &self,
                $credential: impl Into<$crate::Credentials>,
            ) -> Result<Self, $crate::Error> {
                Ok(Self { core: self.core.with_credentials($credential.into())? })
            }

            /// Takes up a [`SavedCall`](shopeazy_core::SavedCall), whose response is a `T`. The
            /// call starts in doubt. Its `operation()` tells you which `T`, and `()` ignores the
            /// body.
            ///
            $(#[$resume])*
            pub fn resume<T: $crate::__private::serde::de::DeserializeOwned>(
                &self,
                saved: $crate::SavedCall,
            ) -> $crate::Call<T> {
                self.core.resume(saved)
            }

            /// A GET of an endpoint that has no typed method. `path` may hold `{name}` placeholders
            /// for `path_param` to fill, and cannot leave the base URL.
            pub fn get(&self, path: impl AsRef<str>) -> $crate::RawCall<$crate::__private::Value> {
                self.core.raw_call($crate::__private::Request::raw_read(path.as_ref()))
            }

            /// A keyed write to an endpoint that has no typed method. GET is refused.
            ///
            $(#[$write])*
            pub fn write(
                &self,
                method: $crate::Method,
                path: impl AsRef<str>,
                key: impl $crate::IntoIdempotencyKey,
            ) -> $crate::RawCall<$crate::__private::Value> {
                let request = $crate::__private::Request::raw_keyed_write(method, path.as_ref(), key);
                self.core.raw_call(request)
            }
        }

        $crate::__private::api_client!($api);
    };
}

/// Implements [`ApiClient`](super::ApiClient) for a `Client` whose one field is `core`.
#[doc(hidden)]
#[macro_export]
macro_rules! __api_client {
    ($api:ident) => {
        impl $crate::__private::ApiClient for Client {
            const API: $crate::__private::Api = $crate::__private::Api::$api;

            fn from_core(core: $crate::__private::ClientCore) -> Self {
                Self { core }
            }

            fn core(&self) -> &$crate::__private::ClientCore {
                &self.core
            }
        }
    };
}
