// Wine 8 lacks bcryptprimitives.dll, from which libraries written in Rust take random bytes.
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE* bytes, SIZE_T count) {
    return RtlGenRandom(bytes, (ULONG)count);
}
