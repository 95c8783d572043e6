// The C interface. Every kernel is exported as `double name(const int64_t* words)`.
//
// The words are its arguments in order: a number takes one, and an array has its address, its shape
// and its strides. Beside each kernel, `name_signature()` sums up the types that it takes, which
// lets Python refuse a library that does not match its wrappers.
#pragma once

#include "array.h"

#ifdef _WIN32
#define PUBLIC extern "C" __declspec(dllexport)
#else
#define PUBLIC extern "C" __attribute__((visibility("default")))
#endif

namespace {

// The types are numbered in the order of _TYPES in src/fuselab/_native/call.py.
template <class T> constexpr int code = 0;
template <> constexpr int code<u8> = 1;
template <> constexpr int code<u16> = 2;
template <> constexpr int code<u32> = 3;
template <> constexpr int code<i16> = 4;
template <> constexpr int code<i32> = 5;
template <> constexpr int code<i64> = 6;
template <> constexpr int code<float> = 7;
template <> constexpr int code<double> = 8;
template <class T, int Rank> constexpr int code<Array<const T, Rank>> = code<T> + 10 * Rank;
template <class T, int Rank> constexpr int code<Array<T, Rank>> = code<T> + 10 * Rank + 50;

template <class Result, class... Arguments> constexpr u32 signature(Result (*)(Arguments...)) {
    u32 sum = 0;
    ((sum = sum * 101 + code<Arguments>), ...);
    return sum;
}

template <class Argument> Argument take(const i64*& words) {
    Argument argument;
    __builtin_memcpy(&argument, words, sizeof argument);
    constexpr Index length = sizeof argument / 8;
    words += length;
    return argument;
}

// Braces, unlike a call's brackets, evaluate their arguments from left to right.
template <class... Arguments> struct Call {
    double result = 0;

    template <class Kernel> Call(Kernel kernel, Arguments... arguments) {
        if constexpr (requires { double(kernel(arguments...)); }) {
            result = double(kernel(arguments...));
        } else {
            kernel(arguments...);
        }
    }
};

template <class Result, class... Arguments>
double invoke(Result (*kernel)(Arguments...), const i64* words) {
    return Call<Arguments...>{kernel, take<Arguments>(words)...}.result;
}

} // namespace

#define JOINED(variant, name, ending) variant##_##name##ending
#define SYMBOL(variant, name, ending) JOINED(variant, name, ending)

#define EXPORT_AS(name, ...)                                                                       \
    PUBLIC double SYMBOL(VARIANT, name, )(const i64* words) { return invoke(__VA_ARGS__, words); } \
    PUBLIC u32 SYMBOL(VARIANT, name, _signature)() { return signature(__VA_ARGS__); }

#define EXPORT(name) EXPORT_AS(name, &(name))

#define EXPORT_FOR_PIXELS(name)                                                                    \
    EXPORT_AS(name##_u8, &name<u8>)                                                                \
    EXPORT_AS(name##_u16, &name<u16>)                                                              \
    EXPORT_AS(name##_f32, &name<float>)
