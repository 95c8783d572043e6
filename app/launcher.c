// fuselab.exe: runs the Python that lies beside it, in this console and with these arguments.
#include <windows.h>

#include <shlwapi.h>
#include <stdio.h>

enum { LONGEST = 32768 }; // of a path, and of a command line

static PROCESS_INFORMATION python;

// Python gets Ctrl-C and the window's closing too, and needs the time to tidy up.
static BOOL WINAPI outlast_python(DWORD event) {
    if (event >= CTRL_CLOSE_EVENT) WaitForSingleObject(python.hProcess, INFINITE);
    return TRUE;
}

static int fail(const char* message, DWORD code) {
    fprintf(stderr, "error: %s (code %#lx)\n", message, code);
    DWORD sharer, mode;
    const BOOL own_window = GetConsoleProcessList(&sharer, 1) == 1;
    if (own_window && GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode)) {
        fputs("Press Enter to close this window.\n", stderr);
        getchar();
    }
    return 1;
}

int main(void) {
    static wchar_t folder[LONGEST], command[3 * LONGEST];
    GetModuleFileNameW(NULL, folder, LONGEST);
    *wcsrchr(folder, L'\\') = L'\0';
    wcscat(wcscpy(command, L"\""), folder);
    wcscat(command, L"\\python\\python.exe\" -I -m fuselab._cli.app ");
    wcscat(command, PathGetArgsW(GetCommandLineW()));

    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                            .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    if (!CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &python))
        return fail("fuselab cannot start; unpack its whole folder, and keep this file in it",
                    GetLastError());
    SetConsoleCtrlHandler(outlast_python, TRUE);

    // Killing this program then kills Python, but not the browser that Python opened.
    const HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK};
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, python.hProcess);

    DWORD code = 1;
    WaitForSingleObject(python.hProcess, INFINITE);
    GetExitCodeProcess(python.hProcess, &code);
    if (code >= 0xC0000000 && code != STATUS_CONTROL_C_EXIT) return fail("fuselab crashed", code);
    return (int)code;
}
