//! Which URLs an HTTP source stands for.

use url::Url;

use super::path::FilePath;

/// Stands for the first labels of a host while a pattern is parsed.
const ANY_LABEL: &str = "any";

#[derive(Clone)]
pub enum Reach {
    /// Those under one base URL.
    Base(Url),
    /// The same on every host below a domain. The base has the domain for its host.
    Subdomains(Url),
    Anywhere,
}

impl Reach {
    pub fn new(location: &str) -> Result<Self, String> {
        if location == "*" {
            return Ok(Self::Anywhere);
        }
        let pattern = location.split_once("://*.");
        let text = pattern.map_or(location.to_owned(), |(scheme, rest)| format!("{scheme}://{ANY_LABEL}.{rest}"));
        let mut base = Url::parse(&text).map_err(|error| format!("its location is not a URL: {error}"))?;
        if base.query().is_some() || base.fragment().is_some() {
            return Err("its location must be a base URL, without ? or #".into());
        }
        if base.host_str().is_some_and(|host| host.contains('*')) {
            return Err("a * may only begin its host, as in https://*.example.com/, or be all of its location".into());
        }
        if pattern.is_none() {
            return Ok(Self::Base(base));
        }
        let domain = base.domain().and_then(|host| host.strip_prefix(ANY_LABEL)?.strip_prefix('.')).map(String::from);
        base.set_host(domain.as_deref()).map_err(|_| "its location names no domain after the *")?;
        Ok(Self::Subdomains(base))
    }

    /// The file that `url` names, if it is within reach.
    pub fn locate(&self, url: &Url) -> Option<FilePath> {
        match self {
            Self::Base(base) => FilePath::under(base, url),
            Self::Subdomains(base) => {
                let labels = url.domain()?.strip_suffix(base.domain()?)?.strip_suffix('.')?;
                let mut on_the_domain = url.clone();
                on_the_domain.set_host(base.domain()).ok()?;
                FilePath::under(base, &on_the_domain).filter(|_| !labels.is_empty()).map(|_| FilePath::whole(url))
            }
            Self::Anywhere => matches!(url.scheme(), "http" | "https").then(|| FilePath::whole(url)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches(location: &str, url: &str) -> bool {
        Reach::new(location).unwrap().locate(&Url::parse(url).unwrap()).is_some()
    }

    #[test]
    fn a_wildcard_stands_for_whole_labels_only() {
        let pattern = "https://*.example.com/img/";
        assert!(reaches(pattern, "https://a.example.com/img/x.jpg"));
        assert!(reaches(pattern, "https://A.b.EXAMPLE.com:443/img/x.jpg?v=1"));
        for url in [
            "https://example.com/img/x.jpg",
            "https://badexample.com/img/x.jpg",
            "https://a.example.com.evil.test/img/x.jpg",
            "https://a.example.com@evil.test/img/x.jpg",
            "https://evil.test/a.example.com/img/x.jpg",
            "https://a.example.com:8443/img/x.jpg",
            "http://a.example.com/img/x.jpg",
            "https://a.example.com/img/../x.jpg",
        ] {
            assert!(!reaches(pattern, url), "{url}");
        }
        assert!(reaches("*", "http://example.com/?id=1"));
        assert!(!reaches("*", "file:///etc/passwd"));
        assert!(Reach::new("https://img*.example.com/").is_err());
    }
}
