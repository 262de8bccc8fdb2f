#include "worker/nvml.h"
#include "base/log.h"

#include <dlfcn.h>

/* The numbers, structures and functions are those of nvml.h, which no machine need have. */
enum { NVML_SUCCESS = 0, NVML_NO_PERMISSION = 4, NVML_DRIVER_NOT_LOADED = 9 };
enum { NVML_MIG_ENABLED = 1, NVML_TEXT_SIZE = 96 /* for a name, a UUID or a version */ };

typedef struct NvmlDevice *Device;

typedef struct {
    unsigned long long total, free, used;
} NvmlMemory;

typedef struct {
    char legacy_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char id[32];
} NvmlPci;

typedef struct {
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*error_string)(int code);
    int (*cuda_version)(int *version);
    int (*driver_version)(char *version, unsigned size);
    int (*count)(unsigned *count);
    int (*device)(unsigned index, Device *device);
    int (*uuid)(Device device, char *uuid, unsigned size);
    int (*name)(Device device, char *name, unsigned size);
    int (*memory)(Device device, NvmlMemory *memory);
    int (*capability)(Device device, int *major, int *minor);
    int (*pci)(Device device, NvmlPci *pci);
    int (*ecc_mode)(Device device, int *current, int *pending);
    int (*mig_mode)(Device device, unsigned *current, unsigned *pending);
    int (*most_parts)(Device device, unsigned *count);
    int (*part)(Device device, unsigned index, Device *part);
} Nvml;

#define LOAD(member, symbol) (*(void **)&nvml->member = dlsym(library, symbol))

/* Returns whether it has what no GPU can be offered without. Each of the others may be NULL. */
static bool load(Nvml *nvml, void *library)
{
    LOAD(cuda_version, "nvmlSystemGetCudaDriverVersion");
    LOAD(driver_version, "nvmlSystemGetDriverVersion");
    LOAD(name, "nvmlDeviceGetName");
    LOAD(memory, "nvmlDeviceGetMemoryInfo");
    LOAD(capability, "nvmlDeviceGetCudaComputeCapability");
    LOAD(pci, "nvmlDeviceGetPciInfo_v3");
    LOAD(ecc_mode, "nvmlDeviceGetEccMode");
    if (LOAD(most_parts, "nvmlDeviceGetMaxMigDeviceCount") && LOAD(part, "nvmlDeviceGetMigDeviceHandleByIndex"))
        LOAD(mig_mode, "nvmlDeviceGetMigMode");
    return LOAD(init, "nvmlInit_v2") && LOAD(shutdown, "nvmlShutdown") && LOAD(error_string, "nvmlErrorString") &&
           LOAD(count, "nvmlDeviceGetCount_v2") && LOAD(device, "nvmlDeviceGetHandleByIndex_v2") &&
           LOAD(uuid, "nvmlDeviceGetUUID");
}

static void set_text(Ad *ad, const char *name, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    ad_set_string(ad, name_intern(name), valid);
}

/* HTCondor's DriverVersion is the newest CUDA that the driver supports, which NVML writes as 12040 for 12.4. */
static void describe_driver(const Nvml *nvml, Ad *ad)
{
    char text[NVML_TEXT_SIZE + 1] = "";
    int version;

    if (nvml->cuda_version && nvml->cuda_version(&version) == NVML_SUCCESS) {
        int tenths = version / 1000 * 10 + version % 1000 / 10;
        ad_set_int(ad, name_intern("MaxSupportedVersion"), version);
        ad_set_real(ad, name_intern("DriverVersion"), tenths / 10.0);
    }
    if (nvml->driver_version && nvml->driver_version(text, NVML_TEXT_SIZE) == NVML_SUCCESS)
        set_text(ad, "NvidiaDriver", text);
}

/* What a part shares with its whole GPU. */
static void describe_board(const Nvml *nvml, Device board, Ad *ad)
{
    NvmlPci pci;
    int major, minor, ecc, pending;

    if (nvml->capability && nvml->capability(board, &major, &minor) == NVML_SUCCESS)
        ad_set_real(ad, name_intern("Capability"), (major * 10 + minor) / 10.0);
    if (nvml->pci && nvml->pci(board, &pci) == NVML_SUCCESS) {
        g_autofree char *id = g_strdup_printf("%04X:%02X:%02X.0", pci.domain, pci.bus, pci.device);
        set_text(ad, "DevicePciBusId", id);
    }
    ad_set_bool(ad, name_intern("ECCEnabled"),
                nvml->ecc_mode && nvml->ecc_mode(board, &ecc, &pending) == NVML_SUCCESS && ecc);
}

void gpu_free(void *data)
{
    Gpu *gpu = data;

    g_free(gpu->uuid);
    ad_unref(gpu->properties);
    g_free(gpu);
}

static void add_gpu(const Nvml *nvml, GPtrArray *gpus, unsigned index, Device board, Device device)
{
    char uuid[NVML_TEXT_SIZE + 1] = "", name[NVML_TEXT_SIZE + 1] = "";
    int code = nvml->uuid(device, uuid, NVML_TEXT_SIZE);
    NvmlMemory memory;

    if (code != NVML_SUCCESS) {
        log_warning("GPU %u is not offered: %s", index, nvml->error_string(code));
        return;
    }
    Ad *ad = ad_new(NULL);
    describe_driver(nvml, ad);
    describe_board(nvml, board, ad);
    set_text(ad, "DeviceUuid", uuid + (g_str_has_prefix(uuid, "GPU-") ? strlen("GPU-") : 0));
    if (nvml->name && nvml->name(device, name, NVML_TEXT_SIZE) == NVML_SUCCESS)
        set_text(ad, "DeviceName", name);
    if (nvml->memory && nvml->memory(device, &memory) == NVML_SUCCESS)
        ad_set_int(ad, name_intern("GlobalMemoryMb"), (int64_t)(memory.total >> 20));
    g_ptr_array_add(gpus, g_memdup2(&(Gpu){g_strdup(uuid), index, ad}, sizeof(Gpu)));
}

/* The numbers of parts have gaps. */
static void add_board(const Nvml *nvml, GPtrArray *gpus, unsigned index, Device board)
{
    unsigned mode, pending, most = 0;
    Device part;

    if (!nvml->mig_mode || nvml->mig_mode(board, &mode, &pending) != NVML_SUCCESS || mode != NVML_MIG_ENABLED) {
        add_gpu(nvml, gpus, index, board, board);
        return;
    }
    nvml->most_parts(board, &most);
    for (unsigned i = 0; i < most; i++) {
        if (nvml->part(board, i, &part) == NVML_SUCCESS)
            add_gpu(nvml, gpus, index, board, part);
    }
}

/* The count includes GPUs that a cgroup denies to this process. CUDA gives those no number. */
static void add_boards(const Nvml *nvml, GPtrArray *gpus)
{
    unsigned count = 0, index = 0;
    Device board;

    nvml->count(&count);
    for (unsigned i = 0; i < count; i++) {
        int code = nvml->device(i, &board);
        if (code == NVML_SUCCESS)
            add_board(nvml, gpus, index, board);
        else if (code != NVML_NO_PERMISSION)
            log_warning("GPU %u is not offered: %s", index, nvml->error_string(code));
        index += code != NVML_NO_PERMISSION;
    }
}

static void ask(const Nvml *nvml, GPtrArray *gpus)
{
    int code = nvml->init();

    if (code == NVML_SUCCESS) {
        add_boards(nvml, gpus);
        nvml->shutdown();
    } else if (code != NVML_DRIVER_NOT_LOADED) { /* a cluster's nodes often share one image, with or without GPUs */
        log_warning("no GPU is offered, because NVIDIA's library does not start: %s", nvml->error_string(code));
    }
}

GPtrArray *nvml_find_gpus(void)
{
    GPtrArray *gpus = g_ptr_array_new_with_free_func(gpu_free);
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    Nvml nvml = {0};

    if (!library)
        return gpus;
    if (load(&nvml, library))
        ask(&nvml, gpus);
    else
        log_warning("no GPU is offered, because NVIDIA's library is too old: %s", dlerror());
    dlclose(library);
    return gpus;
}
