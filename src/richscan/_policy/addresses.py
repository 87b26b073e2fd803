"""Which IP addresses are public (global unicast).

The tables are our own because `ipaddress.is_global` changes between Python patch releases.
"""

from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

_SPECIAL_V4 = tuple(
    map(
        IPv4Network,
        (
            "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16",
            "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16",
            "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/4", "240.0.0.0/4",
        ),
    )
)  # fmt: skip
_UNICAST_V6 = IPv6Network("2000::/3")
_SPECIAL_V6 = tuple(map(IPv6Network, ("2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20")))
# An ISATAP tunnel address ends in 0000:5efe and an IPv4 address. Two bits of the zeros may be set.
_ISATAP_MASK, _ISATAP = 0xFCFFFFFF, 0x5EFE


def is_public_address(address: str | IPv4Address | IPv6Address) -> bool:
    """Whether an IP address is public, by the rule that the policy has for URLs.

    Before you fetch a URL, call this on each address that its host resolves to.

    Args:
        address: An IPv4 or IPv6 address. Nothing is looked up, so a host name is a `ValueError`.
    """
    if not isinstance(address, str | IPv4Address | IPv6Address):
        raise TypeError(f"address must be a str or an IP address, not {type(address).__name__}")
    parsed = ip_address(address)
    if parsed.version == 4:
        return not any(parsed in network for network in _SPECIAL_V4)
    if parsed not in _UNICAST_V6 or any(parsed in network for network in _SPECIAL_V6):
        return False
    bits = int(parsed)
    is_isatap = (bits >> 32) & _ISATAP_MASK == _ISATAP
    return not is_isatap or is_public_address(IPv4Address(bits & 0xFFFFFFFF))
