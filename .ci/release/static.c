/* What a statically linked program would otherwise load from the machine that it runs on. */
#include <errno.h>
#include <iconv.h>
#include <nss.h>
#include <stdint.h>
#include <string.h>

/* Of libunistring, which libidn2 brings in. */
uint8_t *u16_to_u8(const uint16_t *text, size_t count, uint8_t *buffer, size_t *length);

__attribute__((constructor)) static void use_built_in_lookups(void)
{
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("passwd", "files");
}

/* The program converts only UTF-16 with a byte-order mark, which glibc keeps in a module. */
iconv_t __wrap_iconv_open(const char *to, const char *from)
{
    return (iconv_t)(intptr_t)(strcmp(to, "UTF-8") == 0 && strcmp(from, "UTF-16") == 0 ? 1 : -1);
}

int __wrap_iconv_close(iconv_t converter)
{
    return converter ? 0 : -1;
}

size_t __wrap_iconv(iconv_t converter, char **in, size_t *length, char **out, size_t *room)
{
    uint16_t *units = (uint16_t *)*in;
    size_t count = *length / 2;
    for (size_t i = count; i > 0 && units[0] == 0xfffe; i--)
        units[i - 1] = __builtin_bswap16(units[i - 1]);
    errno = EILSEQ;
    if (!converter || count == 0 || *length % 2 ||
        u16_to_u8(units + 1, count - 1, (uint8_t *)*out, room) != (uint8_t *)*out)
        return (size_t)-1;
    *out += *room;
    return 0;
}
