// Made by a Go 1.26 program: a throwaway RSA key, its expired certificate, its public key as x509 and pem
// encode it, and grants signed over json.Marshal of Kuscia v1.1.0b0's DomainDataGrantSpec. The JSON below is
// spelled and ordered otherwise on purpose.
#pragma once

#include <array>
#include <string_view>

namespace troupe::test {

inline constexpr std::string_view go_certificate =
    "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUNtVENDQVlHZ0F3SUJBZ0lCQVRBTkJna3Foa2lHOXcwQkFRc0ZBREFR"
    "TVE0d0RBWURWUVFERXdWaGJHbGoKWlRBZUZ3MHdNVEE1TURrd01UUTJOREJhRncwd01UQTVNRGt3TVRRMk5ERmFNQkF4RGpB"
    "TUJnTlZCQU1UQldGcwphV05sTUlJQklqQU5CZ2txaGtpRzl3MEJBUUVGQUFPQ0FROEFNSUlCQ2dLQ0FRRUE2eko5UHhOeTZE"
    "M2hMbjN6CktNMDQxY0p2L015QjU0QkVQYWRleklBOHBqeTFRRlVob3N0ZnEwTU5WNnk4Mk5YcmVKVlhqMDJzS0xGWVFEVk4K"
    "TjFLdEN5eUZYbUxRMStnTmxra20rN0d0QTZtcEwyTFJHRGJwZGRJRzhzb2FTVWk1T0pkR0lHajVWYUJDV3IrcAppVW9DQlZt"
    "VkhiTEIwV1BRd0RMZFlFdzZEQ2Z2WkZuL0p0NWhPSWdzSS9GUkhmNGVUdno0K242U0pDank5QXRTClVWQ3JZU3JvZkhEcndO"
    "V3BBTndlUnV1RldyZzVDaG0xY2tVQzBVWis1WjlBTVZkemY3QVc0RnVxTDNjWlRxbk0KYnQ5anIrbXFDZVBwbE53eVd5ZUN1"
    "dUN3eGlRMk5SZENZczcrd3htbmVJdTBoQkNlOXFOQWRkSEZpT1AvTHdWOQppSm1acndJREFRQUJNQTBHQ1NxR1NJYjNEUUVC"
    "Q3dVQUE0SUJBUUE2VUdhT1dwRllmUEpud0lZMnJBYTk1SlVYCkxxNmxGTWRsUTZUcnhJQUtZUEpQMEdyckMrK2pndDRsVEkr"
    "anZ3V2ZZdG5KbndQLzhwbHRYdmgyd0JIU1VNUmIKenJSRy9YQ0RYVjdKL1hpYW5RRGFnYmYrOFBWNThrS0FRcHBNMld0cy82"
    "OGQ0SXFiWUR1OTFCWkJNNkVYbnphcQpZUjh1WHBHTDB2Uy9qKzJTdVJoMzdNSmsxYXJMREdYa3krd3NCT0tNaHVuaWlpUS9X"
    "U2pvem1HdXh2Y2pybUlrCktocTZsbE1Yd0ZOSHFiMnJGc09RcjVXYnZubi8rUzRMUmxnUEZHamk5bFJlUUpMRkhwVDhnQU5E"
    "WGw1MnltWXMKMFF0NlZNbjNUM24vVHAxcUVrQW5YbU5uZVlPK1E5LzZiM0xPNWl0VEtTdjhkSXhaWi9VZ0dlaFFJclNyCi0t"
    "LS0tRU5EIENFUlRJRklDQVRFLS0tLS0K";

inline constexpr std::string_view go_public_key =
    "LS0tLS1CRUdJTiBSU0EgUFVCTElDIEtFWS0tLS0tCk1JSUJDZ0tDQVFFQTZ6SjlQeE55NkQzaExuM3pLTTA0MWNKdi9NeUI1"
    "NEJFUGFkZXpJQThwankxUUZVaG9zdGYKcTBNTlY2eTgyTlhyZUpWWGowMnNLTEZZUURWTk4xS3RDeXlGWG1MUTErZ05sa2tt"
    "KzdHdEE2bXBMMkxSR0RicApkZElHOHNvYVNVaTVPSmRHSUdqNVZhQkNXcitwaVVvQ0JWbVZIYkxCMFdQUXdETGRZRXc2RENm"
    "dlpGbi9KdDVoCk9JZ3NJL0ZSSGY0ZVR2ejQrbjZTSkNqeTlBdFNVVkNyWVNyb2ZIRHJ3TldwQU53ZVJ1dUZXcmc1Q2htMWNr"
    "VUMKMFVaKzVaOUFNVmR6ZjdBVzRGdXFMM2NaVHFuTWJ0OWpyK21xQ2VQcGxOd3lXeWVDdXVDd3hpUTJOUmRDWXM3Kwp3eG1u"
    "ZUl1MGhCQ2U5cU5BZGRIRmlPUC9Md1Y5aUptWnJ3SURBUUFCCi0tLS0tRU5EIFJTQSBQVUJMSUMgS0VZLS0tLS0K";

// NOLINTBEGIN(bugprone-suspicious-missing-comma)
inline constexpr std::array<std::string_view, 5> go_grants{
    // The least that a grant can say.
    R"({"author":"alice","domainDataID":"alice-table","grantDomain":"bob","signature":"4j7SCA8BgNVCj25S)"
    R"(slqBqZQLpmmYnT+0YSAVlkjSDYxiCmby2jwqJbmy7nrzSvEFX4I10kiLmZ1MnmhYgB1FUn+FeLkrz85ZgNl9tWG7DGxRebYH)"
    R"(bBubfVJl/snZj/zyYLLVUg5RfpqxmOEr7RRoEq337Dt/exwXkxMS3LjYK3BH+epfadn2u9UmdafcM3QN/+Ux5SnFMm3Am7WI)"
    R"(sBTNGOJpuPORKCry21WRzRGoBmtVSAXQcdDkYEIA1X/E5ZCe/POGSjJIK0dY44h3IAlfvtamB6joCuMO+ebeYCeyyKOEnHIt)"
    R"(Tp03dldRRyEJd0IR3qnrm3YKxWs0/RTCru0RwA=="})",
    // An empty limit.
    R"({"author":"alice","domainDataID":"alice-table","grantDomain":"bob","limit":{},"signature":"ylW9s)"
    R"(5GntfIPWz4roHzRjoRlglnkizQiB1ra5Gmf6gtfEuKrlRgVRvdQP1i8Ml4MZin8b31AKD0bIB3jeg2JIhizyc3WOIXjhpc2A)"
    R"(mC+DOsDeQEyJY4/DjmIEXqgDE8re3EsvM5LVJsE6r1bVfkN99Wx3vMRPEf1To7UYQ6tn732b8NPv87cInQw8k3UARYUA6P8k)"
    R"(enxgfCoX8JUQ0MxJWc4C3Yldf3Kdv2P7kSZ3oUtEJxpX/JN8xTVz50YrPjoX7/P/Mqcl+b72MsvXzM49EjnEVyktshcTPVVF)"
    R"(jdq/5iZ+Vm6ZeCyOUI369nA8Ty6jurp6QIbfUnQ4m9PuIAkug=="})",
    // Every limit.
    R"({"author":"alice","domainDataID":"alice-table","grantDomain":"bob","limit":{"components":["psi",)"
    R"("lr"],"expirationTime":"2130-01-01T00:00:00Z","flowID":"flow-1","grantMode":["normal","file"],"i)"
    R"(nitiator":"alice","inputConfig":"{\"sql\":\"a<b && b>c\"}","useCount":2},"signature":"tQF6Xbv8lH)"
    R"(S/rlaU+DXv8LQRL6pexnyZxzT4sl31k7vbqsCymOvmpAV6aM23YnK0ddUVZ//mxzeNEnd6CAIZpVjl8drbVnZFpaOjyh1lXz)"
    R"(nyA6RER1Je/UTH2i3hAW/EZoDZYaGY8U/dYE65bH1MlaItyNo3Vo0tEz8Axnt+agjJmbha3RUVxoPRI0nBAWXSLpIkpHavQU)"
    R"(laDft1r7xWYzHY7wMTyPoi+H2cgLuNZNIYqRUbGyQYSrlXGlR7TNnO9BUSrUwBt/IQ6HKTooSs/zbhGNVkATv+Jvy5LWjvFl)"
    R"(bB8HWk3Lk69/HDVDuq3qR2LbotKp2ILnbsZeVJLMPvNw=="})",
    // <, > and &, and keys that sort otherwise in UTF-16.
    R"({"author":"alice","description":{"Z":"","note":"<a href=\"x\">R&D</a>","\u00e9":"\\/","\u8bf4\u6)"
    R"(60e":"\u8054\u5408\u5efa\u6a21 \u00e9 \u00df \ud83d\ude00","\uff5e":"sorts before it","\ud83d\ud)"
    R"(e00":"astral"},"domainDataID":"alice-table","grantDomain":"bob","signature":"WIfRTeJcMm2reMcm1a0)"
    R"(wwgxjWP+dj4xoypzCJgjxeIWAGWtJ9Dmep5gu+mRDJBZxqBF75ymHcNcShsB4EifM9Jua5d/BrauRStvwYBx9nRa+hJU5ouF)"
    R"(eChj9Rhq8JeVZmgz7TIukv3eCG1PI278LZJW+hKD99nHiXTGlgp+mu5gR1e91cyE2Fc8ELiRcfvBPLPXzBTZ41Tq1T7To7OT)"
    R"(4B/7wdvy/6ixIEnyhTMmieVqKAPlai2RWA30eDjmfnn0795aDkM5KAyAFw27QGRGNH5Q5lUmus/PXKyEiiL1I7X33WzQkA1y)"
    R"(KiEDxviiRWgJQpGr1+3AbbPta/TLzgl2uCg=="})",
    // Control characters, and those that JavaScript or YAML treat specially.
    R"({"author":"alice","description":{"controls":"\u0000\u0001\b\f\n\r\t\u001f\u007f\u0085\u00a0\u202)"
    R"(8\u2029\ufeff\ufffd"},"domainDataID":"alice-table","grantDomain":"bob","signature":"4Re/iUXEm4Xc)"
    R"(1aUhHc1AoVB7PLXGgbnZn2JErQHMrJ6cRRj0wFvwoqJGfSukFabCp9XWDQTWGm0ShMjAxlCDkqpAXQGXWMJPW0o6Y9SgHVQg)"
    R"(Gu/+w2SU5RDf7sDTHMDrADDIhAqTNCsd9ixaKehJ+FF1bx5hCHulrd42Ev/X/ZkkHefydmwEA3JZ1ElGLDEpKedhaacjr6vj)"
    R"(j9EtmUIuLg7ZRA5wPAECf6+SWdsNHVUJTBGjDvEkX+IuzJwDXiIhVs8B6XIdj4q3+5sh21d8vj/oyw2gGfujjIz4mrBLIoG7)"
    R"(2zEnUyS/Xp6lDti8VivZxczWtN84OmVQp+MhCewIgA=="})",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

}  // namespace troupe::test
