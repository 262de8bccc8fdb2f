/* Stands in for libnvidia-ml.so.1. MOCK_GPUS lists the GPUs as kinds, a letter each, and MOCK_SERIAL, of six
 * characters, makes their UUIDs unlike any other test's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 3, NO_PERMISSION = 4, NOT_FOUND = 6, TOO_SMALL = 7, LOST = 15, MISMATCH = 18 };
enum { SMALL = 's', LARGE = 'l', DIVIDED = 'm', DENIED = 'd', FALLEN = 'f', OLD_DRIVER = '!' };

/* A device is its GPU's index, plus this for each step among that GPU's parts. */
enum { PART = 16 };

static const char *kinds(void)
{
    const char *letters = getenv("MOCK_GPUS");

    return letters ? letters : "";
}

static int kind(size_t device)
{
    return kinds()[device % PART];
}

int nvmlInit_v2(void)
{
    return kind(0) == OLD_DRIVER ? MISMATCH : SUCCESS;
}

int nvmlShutdown(void)
{
    return SUCCESS;
}

const char *nvmlErrorString(int code)
{
    return code == LOST ? "GPU is lost" : "Driver/library version mismatch";
}

int nvmlSystemGetCudaDriverVersion(int *version)
{
    *version = 12040;
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = strlen(kinds());
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, size_t *device)
{
    *device = index;
    return kind(index) == DENIED ? NO_PERMISSION : kind(index) == FALLEN ? LOST : SUCCESS;
}

int nvmlDeviceGetUUID(size_t device, char *uuid, unsigned size)
{
    int length = snprintf(uuid, size, "%s-%s%02zx-1111-2222-3333-444444444444", device < PART ? "GPU" : "MIG",
                          getenv("MOCK_SERIAL"), device);

    return (unsigned)length < size ? SUCCESS : TOO_SMALL;
}

int nvmlDeviceGetName(size_t device, char *name, unsigned size)
{
    snprintf(name, size, "Mock %c", kind(device));
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(size_t device, unsigned long long memory[3])
{
    memory[0] = memory[1] = (device >= PART ? 10ULL : kind(device) == SMALL ? 16ULL : 80ULL) << 30;
    memory[2] = 0;
    return SUCCESS;
}

int nvmlDeviceGetCudaComputeCapability(size_t device, int *major, int *minor)
{
    *major = kind(device) == SMALL ? 7 : 9;
    *minor = kind(device) == SMALL ? 5 : 0;
    return device < PART ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetMigMode(size_t device, unsigned *current, unsigned *pending)
{
    *current = *pending = kind(device) == DIVIDED;
    return kind(device) == SMALL ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceGetMaxMigDeviceCount(size_t device, unsigned *count)
{
    *count = kind(device) == DIVIDED ? 7 : 0;
    return SUCCESS;
}

int nvmlDeviceGetMigDeviceHandleByIndex(size_t device, unsigned index, size_t *part)
{
    *part = device + (size_t)PART * (index + 1);
    return index == 0 || index == 2 ? SUCCESS : NOT_FOUND;
}
