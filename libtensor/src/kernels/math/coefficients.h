/* The output of libtensor/tools/fit_coefficients.py. Lowest coefficients come first. */
#pragma once

/* clang-format off */
#if REAL_BITS == 32
#define LN2_HI (0x1.62e4p-1f)
#define LN2_LO (0x1.7f7d1cp-20f)
#define LOG10_2_HI (0x1.344p-2f)
#define LOG10_2_LO (0x1.3509f8p-18f)
#define LOG2_E_HI (0x1.715476p+0f)
#define LOG2_E_LO (0x1.4ae0cp-26f)
#define LOG10_E_HI (0x1.bcb7b2p-2f)
#define LOG10_E_LO (-0x1.5b235ep-27f)
#define TWO_THIRDS_HI (0x1.555556p-1f)
#define TWO_THIRDS_LO (-0x1.555556p-26f)
#define HALF_PI_HI (0x1.921fb6p+0f)
#define HALF_PI_LO (-0x1.777a5cp-25f)
#define HALF_PI_REST (-0x1.ee59dap-50f)
#define TWO_OVER_PI (0x1.45f306p-1f)
#define SQRT_TWO_OVER_PI (0x1.988454p-1f)
#define SQRT_HALF (0x1.6a09e6p-1f)
#define SINH_SERIES_END (0x1.4p+0f)
#define TANH_SERIES_END (0x1.4p-1f)
#define ERF_SERIES_END (0x1.p+0f)
#define ERFC_SERIES_END (0x1.6p+3f)
#define ERFC_CENTRE (0x1.p+1f)

/* 1 + x + x^2 P(x); relative error 2^-27.8 */
#define EXP_SERIES \
    0x1.fffffcp-2f, 0x1.55549p-3f, 0x1.5558f8p-5f, \
    0x1.123b02p-7f, 0x1.6a2256p-10f

/* x + x^3 P(x^2); relative error 2^-30.9 */
#define SINH_SERIES \
    0x1.555554p-3f, 0x1.11119ap-7f, 0x1.9fd6b2p-13f, \
    0x1.7ec736p-19f

/* x + x^3 P(x^2); relative error 2^-27.7 */
#define TANH_SERIES \
    -0x1.555532p-2f, 0x1.1106f6p-3f, -0x1.b835a4p-5f, \
    0x1.51f8cep-6f, -0x1.750ce2p-8f

/* 2 atanh(s) = 2s + s^3 P(s^2); relative error 2^-30.2 */
#define LOG_SERIES \
    0x1.55557ap-1f, 0x1.995eccp-2f, 0x1.31e23ep-2f

/* 2 atanh(s) = 2s + 2s^3/3 + s^5 P(s^2); relative error 2^-36.8 */
#define POW_SERIES \
    0x1.999ap-2f, 0x1.24527ap-2f, 0x1.dfa30ap-3f

/* x + x^3 P(x^2); relative error 2^-27.7 */
#define SIN_SERIES \
    -0x1.555544p-3f, 0x1.1106aap-7f, -0x1.990d74p-13f

/* 1 - x^2/2 + x^4 P(x^2); relative error 2^-32.6 */
#define COS_SERIES \
    0x1.555548p-5f, -0x1.6c0af4p-10f, 0x1.99911cp-16f

/* x + x^3 P(x^2); relative error 2^-29.0 */
#define TAN_SERIES \
    0x1.555564p-2f, 0x1.110c8p-3f, 0x1.bb0dbep-5f, \
    0x1.5a9d3ap-6f, 0x1.6e0e98p-7f, -0x1.679ed6p-12f, \
    0x1.2cf9dap-8f

/* x + x^3 P(x^2); relative error 2^-27.6 */
#define ASIN_SERIES \
    0x1.5555c8p-3f, 0x1.330204p-4f, 0x1.747bbap-5f, \
    0x1.8c3e28p-6f, 0x1.595c92p-5f

/* x + x^3 P(x^2); relative error 2^-27.5 */
#define ATAN_SERIES \
    -0x1.555512p-2f, 0x1.997b06p-3f, -0x1.2249b2p-3f, \
    0x1.9ffb92p-4f, -0x1.a3da6ap-5f

/* x + x P(x^2); relative error 2^-29.4 */
#define ERF_SERIES \
    0x1.06eba8p-3f, -0x1.81273ep-2f, 0x1.ce2ce6p-4f, \
    -0x1.b7f71ap-6f, 0x1.53f224p-8f, -0x1.a3515ep-11f, \
    0x1.4771fcp-14f

/* exp(-a^2) P((a - K) / (a + K)) / (a + K); relative error 2^-24.8 */
#define ERFC_SERIES \
    0x1.058672p+0f, -0x1.5fd39p-1f, 0x1.1e2da2p-2f, \
    -0x1.2a79f4p-5f, -0x1.603374p-6f, 0x1.a599a4p-8f, \
    0x1.8c0106p-9f, -0x1.7f88e4p-11f, -0x1.08b35ep-11f, \
    -0x1.0cee6p-15f
#else
#define LN2_HI (0x1.62e42fefa3p-1)
#define LN2_LO (0x1.3de6af278ece6p-42)
#define LOG10_2_HI (0x1.34413509f8p-2)
#define LOG10_2_LO (-0x1.80433b83b532ap-44)
#define LOG2_E_HI (0x1.71547652b82fep+0)
#define LOG2_E_LO (0x1.777d0ffda0d24p-56)
#define LOG10_E_HI (0x1.bcb7b1526e50ep-2)
#define LOG10_E_LO (0x1.95355baaafad3p-57)
#define TWO_THIRDS_HI (0x1.5555555555555p-1)
#define TWO_THIRDS_LO (0x1.5555555555555p-55)
#define HALF_PI_HI (0x1.921fb54442d18p+0)
#define HALF_PI_LO (0x1.1a62633145c07p-54)
#define HALF_PI_REST (-0x1.f1976b7ed8fbcp-110)
#define TWO_OVER_PI (0x1.45f306dc9c883p-1)
#define SQRT_TWO_OVER_PI (0x1.9884533d43651p-1)
#define SQRT_HALF (0x1.6a09e667f3bcdp-1)
#define SINH_SERIES_END (0x1.4p+0)
#define TANH_SERIES_END (0x1.4p-1)
#define ERF_SERIES_END (0x1.p+0)
#define ERFC_SERIES_END (0x1.cp+4)
#define ERFC_CENTRE (0x1.p+2)

/* 1 + x + x^2 P(x); relative error 2^-57.9 */
#define EXP_SERIES \
    0x1.000000000000ap-1, 0x1.55555555554f8p-3, 0x1.55555555505c9p-5, \
    0x1.1111111127e5cp-7, 0x1.6c16c184cac55p-10, 0x1.a01a012b1bae7p-13, \
    0x1.a01998435fde2p-16, 0x1.71df2004f0e7p-19, 0x1.28af29e75667fp-22, \
    0x1.ad8d7c544b0f7p-26

/* x + x^3 P(x^2); relative error 2^-58.2 */
#define SINH_SERIES \
    0x1.555555555555bp-3, 0x1.1111111110b21p-7, 0x1.a01a01a09fcdap-13, \
    0x1.71de39fc797bcp-19, 0x1.ae64958ad7001p-26, 0x1.610be4b7c48cfp-33, \
    0x1.b8521694678f7p-41

/* x + x^3 P(x^2); relative error 2^-56.4 */
#define TANH_SERIES \
    -0x1.55555555554ffp-2, 0x1.111111110ac94p-3, -0x1.ba1ba1b503ff9p-5, \
    0x1.664f477a7fa86p-6, -0x1.226e1623d49a1p-7, 0x1.d6cf27272c017p-9, \
    -0x1.7d689ae561c39p-10, 0x1.3365e1ea5128p-11, -0x1.df541114bf992p-13, \
    0x1.438e309b7424dp-14, -0x1.0da1d697d7739p-16

/* 2 atanh(s) = 2s + s^3 P(s^2); relative error 2^-59.5 */
#define LOG_SERIES \
    0x1.5555555555593p-1, 0x1.999999997f9f8p-2, 0x1.249249422a464p-2, \
    0x1.c71c51d7ce852p-3, 0x1.746649afb4186p-3, 0x1.39a09585cd199p-3, \
    0x1.2f117fb8d8552p-3

/* 2 atanh(s) = 2s + 2s^3/3 + s^5 P(s^2); relative error 2^-66.3 */
#define POW_SERIES \
    0x1.9999999999b33p-2, 0x1.2492492457781p-2, 0x1.c71c722def1d2p-3, \
    0x1.745ce9b2abe0dp-3, 0x1.3b1ef52203765p-3, 0x1.0f7f0ebf1d15cp-3, \
    0x1.0e4ada466745fp-3

/* x + x^3 P(x^2); relative error 2^-57.9 */
#define SIN_SERIES \
    -0x1.5555555555548p-3, 0x1.111111110f73p-7, -0x1.a01a019be920ep-13, \
    0x1.71de35552a52ap-19, -0x1.ae5e4b82c4ef4p-26, 0x1.5d8b552ce7db5p-33

/* 1 - x^2/2 + x^4 P(x^2); relative error 2^-63.9 */
#define COS_SERIES \
    0x1.555555555554bp-5, -0x1.6c16c16c15005p-10, 0x1.a01a019c8c7d9p-16, \
    -0x1.27e4f7ef0da4ap-22, 0x1.1ee9d9c6d2faep-29, -0x1.8fa553b9b9247p-37

/* x + x^3 P(x^2); relative error 2^-56.2 */
#define TAN_SERIES \
    0x1.55555555554eep-2, 0x1.11111111186f8p-3, 0x1.ba1ba1b43aa58p-5, \
    0x1.664f49b17e317p-6, 0x1.226e115c3b09dp-7, 0x1.d6d9576ee6029p-9, \
    0x1.7d59abb313a87p-10, 0x1.3808c000d5fccp-11, 0x1.d1c9558296bf2p-13, \
    0x1.1f8213bfb41cbp-13, -0x1.c82dcde504e15p-16, 0x1.7a4c885b7c291p-14, \
    -0x1.7bd14c234c3a5p-15, 0x1.5fa69a37e1d5dp-16

/* x + x^3 P(x^2); relative error 2^-55.9 */
#define ASIN_SERIES \
    0x1.555555555539p-3, 0x1.333333336e831p-4, 0x1.6db6db427834dp-5, \
    0x1.f1c72c39d1ac5p-6, 0x1.6e89f42912e1cp-6, 0x1.1c6be326199b1p-6, \
    0x1.c6fda1acef5fdp-7, 0x1.8ec3dc6eaa864p-7, 0x1.abc7635ecc187p-8, \
    0x1.3ffa5f8cb8db5p-6, -0x1.09dc7bbb18c77p-6, 0x1.0570bc30e187bp-5

/* x + x^3 P(x^2); relative error 2^-57.8 */
#define ATAN_SERIES \
    -0x1.5555555555516p-2, 0x1.999999999113ap-3, -0x1.249249215da2bp-3, \
    0x1.c71c7090cee6bp-4, -0x1.745cf4c86fbebp-4, 0x1.3b113d931783ap-4, \
    -0x1.10f31d330721p-4, 0x1.dfe95d1bc0fbep-5, -0x1.a397ebd95aebfp-5, \
    0x1.56f466dd6d315p-5, -0x1.c17b52e51a095p-6, 0x1.4b7da55f42c7ep-7

/* x + x P(x^2); relative error 2^-56.0 */
#define ERF_SERIES \
    0x1.06eba8214db68p-3, -0x1.812746b03799dp-2, 0x1.ce2f21a03f8b8p-4, \
    -0x1.b82ce311a9753p-6, 0x1.565bcceed8803p-8, -0x1.c02daeb69e922p-11, \
    0x1.f9a296a665046p-14, -0x1.f4c82dc9953c6p-17, 0x1.b96b467470b92p-20, \
    -0x1.5b8bde092e28ap-23, 0x1.d3d8829585f38p-27, -0x1.a229f37ac6dc7p-31

/* exp(-a^2) P((a - K) / (a + K)) / (a + K); relative error 2^-53.2 */
#define ERFC_SERIES \
    0x1.18932bf08e154p+0, -0x1.f3fe31ecb49bep-1, 0x1.8be202d26c7a3p-1, \
    -0x1.14eacb1ad03f2p-1, 0x1.52cac2370c3efp-2, -0x1.645fd8a4b687dp-3, \
    0x1.38dbd2ca0dfecp-4, -0x1.b00c052e08023p-6, 0x1.908f466841c53p-8, \
    -0x1.269b5100cc612p-12, -0x1.dd2800923a097p-12, 0x1.72cdbebdc0d39p-13, \
    -0x1.e864c35e2be87p-19, -0x1.3c7516ecdccf2p-16, 0x1.3b94b4fb25b2cp-18, \
    0x1.7fa6fcc02a23p-20, -0x1.cc1148b3c439ep-21, -0x1.6b76cc16e9bf7p-24, \
    0x1.1a8406530ad3dp-23, 0x1.414b5150a1e41p-27, -0x1.225af3bfabecfp-26, \
    -0x1.a88a396996e06p-29, 0x1.9870fa6b2baap-32
#endif
/* clang-format on */
